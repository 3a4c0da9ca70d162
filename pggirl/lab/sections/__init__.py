"""The sections of the report. Each computes, writes its page, and adds to the first screen."""
