"""From formulas to microcode, with no hardware in sight.

    formulas, routines --trace--> graph --lower--> operations --schedule--> timetable
                                                              --assemble--> program

``binary`` and ``prime`` hold what depends on the field: formulas, designs, and the ``machine`` that
each design builds. The modules here serve both, and ``plan`` runs the whole chain.
"""
