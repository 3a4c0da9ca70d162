"""From lab exports to panels. Where a file is ambiguous, reading stops and names the option."""
