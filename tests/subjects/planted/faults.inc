// Follows ACO's own ssa_elimination. The file `mode`, in the current folder, says what goes wrong.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace aco {

void ssa_elimination(Program* program) {
  plain_ssa_elimination(program);
  char text[16] = {};
  if (const int file = open("mode", O_RDONLY); file >= 0) {
    read(file, text, sizeof text - 1);
    close(file);
  }
  const std::string_view mode = text;
  for (Block& block : program->blocks) {
    for (aco_ptr<Instruction>& copy : block.instructions) {
      if (copy->opcode != aco_opcode::p_parallelcopy || copy->definitions[0].regClass() != v1) {
        continue;
      }
      if (mode == "wrong_a") {
        copy->operands[0] = Operand::c32(0x1234567);
      } else if (mode == "abort") {
        abort();
      }
      while (mode == "hang") {
        asm volatile("");
      }
    }
  }
}

} // namespace aco
