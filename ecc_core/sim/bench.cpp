// Serves a Verilated model to verilator.py, over standard input and output.
#include <cstdint>
#include <cstdio>

#include "Vtop.h"
#include "verilated.h"

struct Port {
  void *data;
  size_t size;
};

// The last three are for RUN, which stops early once `port` or `other` is at that level.
struct Command {
  uint64_t action, port, other, cycles, level;
};
enum { POKE, PEEK, RUN };

int main(int argc, char **argv) {
  VerilatedContext context;
  context.threads(1);
  context.commandArgs(argc, argv);
  Vtop top{&context};
  top.clk = 0;
#define PORT(name) {&top.name, sizeof top.name},
  const Port ports[] = {
#include "ports.inc"
  };

  for (Command command; fread(&command, sizeof command, 1, stdin);) {
    const Port &port = ports[command.port];
    if (command.action == POKE) {
      if (!fread(port.data, port.size, 1, stdin)) break;
      continue;
    }
    top.eval();
    if (command.action == PEEK) {
      fwrite(port.data, port.size, 1, stdout);
    } else {
      uint64_t elapsed = 0;
      auto is_there = [&](const Port &each) { return *(uint8_t *)each.data == command.level; };
      for (; elapsed < command.cycles && !is_there(port) && !is_there(ports[command.other]); elapsed++) {
        top.clk = 1;
        top.eval();
        top.clk = 0;
        top.eval();
      }
      fwrite(&elapsed, sizeof elapsed, 1, stdout);
    }
    fflush(stdout);
  }
}
