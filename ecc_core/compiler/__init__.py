"""From traced routines to microcode. It knows no curve, and no unit by name.

    routine --lower--> listing --schedule--> timetable --assemble--> program

``compile`` runs the whole chain.
"""
