"""The parts from which pages are composed. They send no requests."""
