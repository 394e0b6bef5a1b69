"""What algorithms, units and the compiler agree on: functions, routines, and a unit's contract."""
