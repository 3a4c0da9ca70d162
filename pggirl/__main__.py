"""`python -m pggirl`."""

from pggirl.cli import main

if __name__ == "__main__":
    main()
