#include "fuzz/formats/table.h"
#include "fuzz/harness/harness.h"
#include "fuzz/subjects/mesa/subject.h"

#include <cstdio>
#include <cstdlib>

std::unique_ptr<regproof::fuzz::Harness>
regproof::fuzz::make_harness(const HarnessSettings& settings) {
  const char* library = std::getenv(kMesaLibraryVariable);
  if (library == nullptr) {
    std::fputs("this harness is started by 'regproof fuzz --mesa DIR'\n", stderr);
    std::exit(EXIT_FAILURE);
  }
  return pair_up(make_mesa_subject(library, settings), make_aco_format(settings));
}
