#pragma once

#include "fuzz/core/kernel_check.h"
#include "fuzz/subjects/llvm/observed_compile.h"

// A user's own files, compiled as they would be and judged.
namespace regproof::fuzz {
namespace llvm {

/// The request outranks the RUN line, and that the defaults. Throws `UserError`.
Kernel read_kernel(const std::string& path, std::string bytes, const KernelRequest& request,
                   std::vector<std::string>& warnings);

/// Whether `read_kernel` takes these bytes, which it does if they are bitcode or text.
bool is_readable(std::string_view bytes);

KernelVerdict check_kernel(const Llc& llc, const Kernel& kernel, const KernelRequest& request);

} // namespace llvm

/// Throws `UserError` if `name` is no llc.
KernelChecker make_llc_checker(const std::string& name, const KernelRequest& request);

} // namespace regproof::fuzz
