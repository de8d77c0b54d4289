"""What each section of the report says, as plain values."""
