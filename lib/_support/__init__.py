"""Support for every floor: checks of arguments, printing, progress and the like."""
