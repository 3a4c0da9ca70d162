"""The results that chapters show and claims are judged on, each computed once."""
