# Timing constraints for {{ core.name }} as a block of its own. Set the period to your clock's.
#
# The core has one clock and a synchronous reset, and no false or multicycle path. No output depends
# combinationally on an input. The world outside is given 30% of the period on either side.
set period 10.0
create_clock -name {{ clock }} -period $period [get_ports {{ clock }}]
{% for command, is_input in (("input", True), ("output", False)) %}
set_{{ command }}_delay -clock {{ clock }} [expr {0.3 * $period}] [get_ports {
{% for port in core.ports if port.is_input == is_input and port.name != clock %}
  {{ port.name }}{{ "[*]" if port.width > 1 }}
{% endfor %}
}]
{% endfor %}
