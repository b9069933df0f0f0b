// The few functions that ACO's passes call in the rest of Mesa. All of them have C linkage, so the
// types here need only be passed as Mesa's are.
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

/// Each text has this much room from the start, and is cut short beyond it.
constexpr size_t kTextBytes = 8192;

char* new_text() {
  return static_cast<char*>(calloc(kTextBytes, 1));
}

} // namespace

extern "C" {

const char* os_get_option(const char* /*name*/) {
  return nullptr;
}

uint64_t parse_debug_string(const char* /*text*/, const void* /*names*/) {
  return 0;
}

/// A `u_memstream` starts with its file.
bool u_memstream_open(FILE** stream, char** text, size_t* size) {
  *text = new_text();
  *size = 0;
  *stream = fmemopen(*text, kTextBytes - 1, "w");
  return *stream != nullptr;
}

void u_memstream_close(FILE** stream) {
  fclose(*stream);
}

bool ralloc_vasprintf_append(char** text, const char* format, va_list arguments) {
  const size_t length = strlen(*text);
  return vsnprintf(*text + length, kTextBytes - length, format, arguments) >= 0;
}

bool ralloc_asprintf_append(char** text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const bool appended = ralloc_vasprintf_append(text, format, arguments);
  va_end(arguments);
  return appended;
}

char* ralloc_vasprintf(const void* /*owner*/, const char* format, va_list arguments) {
  char* text = new_text();
  ralloc_vasprintf_append(&text, format, arguments);
  return text;
}

char* ralloc_strdup(const void* /*owner*/, const char* original) {
  char* text = new_text();
  ralloc_asprintf_append(&text, "%s", original);
  return text;
}

void ralloc_free(void* text) {
  free(text);
}

} // extern "C"

namespace aco {

struct Instruction;

/// Only the scheduler makes the dual instructions that this is for.
__attribute__((weak)) unsigned get_vopd_opy_start(const Instruction* /*instruction*/) {
  abort();
}

} // namespace aco
