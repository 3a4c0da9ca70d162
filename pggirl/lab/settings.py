"""What `pggirl analyze -p NAME=VALUE` can change."""

from typing import Annotated, Literal

from pydantic import Field

from pggirl.report.settings import CommonSettings


class AnalysisSettings(CommonSettings):
    """The parameters of `pggirl analyze`."""

    n_clusters: Annotated[int, Field(ge=1, le=20)] | Literal["auto"] = Field(
        "auto", description="the number of clusters, from 1 to 20, or auto"
    )
    max_clusters: int = Field(
        6,
        ge=2,
        le=20,
        description="the clusters that auto forms if the sample allows, from 2 to 20",
    )
    min_cluster_size: int | None = Field(
        None, ge=1, description="the smallest cluster that auto allows, at least 1"
    )
    n_types: Annotated[int, Field(ge=1, le=12)] | Literal["auto"] = Field(
        "auto", description="the number of response types, from 1 to 12, or auto"
    )
    channels: Literal["both", "own"] = Field("both", description="what is clustered: both, or own")
    n_intentions: Annotated[int, Field(ge=1, le=8)] | Literal["auto"] = Field(
        2, description="the number of intentions, from 1 to 8, or auto"
    )
    n_init: int = Field(
        40, ge=1, le=1000, description="the intentions' random starts, from 1 to 1000"
    )
    max_intentions: int = Field(
        5, ge=2, le=8, description="the most intentions that auto considers, from 2 to 8"
    )
    horizon: Annotated[int, Field(ge=2)] | Literal["each", "pooled"] = Field(
        "each", description="each, pooled, or one length of game of at least 2 rounds"
    )
    n_permutations: int = Field(
        9999, ge=19, le=99999, description="the permutations per test, from 19 to 99999"
    )
    uncertainty: bool = Field(
        False, description="true to add bootstrap intervals and cluster stability, or false"
    )
