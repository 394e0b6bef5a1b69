"""From formulas to microcode, with no hardware in sight.

    formulas, routines --trace--> graph --lower--> operations --schedule--> timetable
                                                              --assemble--> program

``design`` says which ``machine`` to build, and ``plan`` runs the whole chain.
"""
