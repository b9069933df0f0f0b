#pragma once

#include <vulkan/vulkan.h>

#include <map>
#include <string>
#include <vector>

namespace regproof::capture {

/// A SPIR-V module, and just enough of its interface to build a pipeline that matches it.
struct Shader {
  std::vector<uint32_t> code;
  std::string entry;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): 0 until an entry point is read.
  VkShaderStageFlagBits stage{};
  std::map<uint32_t, std::map<uint32_t, VkDescriptorSetLayoutBinding>> sets;
  std::map<uint32_t, VkFormat> inputs, outputs; // by location
};

/// Throws `std::runtime_error`.
Shader load_shader(const std::string& path);

} // namespace regproof::capture
