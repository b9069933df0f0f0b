#include "tests/capture/shader.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace regproof::capture {
namespace {

/// Numbers from the SPIR-V specification.
enum : uint32_t {
  OpEntryPoint = 15,
  OpTypeInt = 21,
  OpTypeVector = 23,
  OpTypeMatrix = 24,
  OpTypeImage = 25,
  OpTypeSampler = 26,
  OpTypeSampledImage = 27,
  OpTypeArray = 28,
  OpTypeRuntimeArray = 29,
  OpTypeVoid = 19,
  OpTypePointer = 32,
  OpConstant = 43,
  OpSpecConstant = 50,
  OpVariable = 59,
  OpDecorate = 71,
  OpTypeAccelerationStructure = 5341,
  DecBufferBlock = 3,
  DecLocation = 30,
  DecBinding = 33,
  DecDescriptorSet = 34,
  ClassInput = 1,
  ClassOutput = 3,
  ClassStorageBuffer = 12,
  ModelVertex = 0,
  ModelFragment = 4,
  ModelCompute = 5,
  DimBuffer = 5,
  DimSubpassData = 6,
};

struct Operation {
  uint32_t op = 0;
  std::vector<uint32_t> args;
  uint32_t operator[](size_t i) const { return i < args.size() ? args[i] : 0; }
};

VkDescriptorType descriptor_type(const Operation& type, bool storage_buffer) {
  switch (type.op) {
  case OpTypeSampler:
    return VK_DESCRIPTOR_TYPE_SAMPLER;
  case OpTypeSampledImage:
    return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  case OpTypeAccelerationStructure:
    return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
  case OpTypeImage: {
    bool storage = type[6] == 2;
    if (type[2] == DimSubpassData) {
      return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    }
    if (type[2] == DimBuffer) {
      return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                     : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    }
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  }
  default:
    return storage_buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  }
}

std::vector<uint32_t> read_words(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::runtime_error("cannot open " + path);
  }
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (bytes.size() < 20 || bytes.size() % 4 != 0 || !bytes.starts_with("\x03\x02\x23\x07")) {
    throw std::runtime_error(path + " is not SPIR-V");
  }
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

class Reflection {
public:
  explicit Reflection(Shader& shader) : shader_(shader) {}

  void note(const Operation& operation) {
    if (operation.op == OpEntryPoint && operation.args.size() > 2 && shader_.entry.empty()) {
      note_entry(operation);
    } else if (operation.op == OpDecorate) {
      decorations_[operation[0]][operation[1]] = operation[2];
    } else if (operation.op == OpVariable) {
      variables_.push_back(operation);
    } else if (operation.op == OpConstant || operation.op == OpSpecConstant) {
      definitions_[operation[1]] = operation;
    } else if ((operation.op >= OpTypeVoid && operation.op <= OpTypePointer) ||
               operation.op == OpTypeAccelerationStructure) {
      definitions_[operation[0]] = operation;
    }
  }

  void describe_variables() {
    for (const Operation& variable : variables_) {
      describe(variable);
    }
  }

private:
  void note_entry(const Operation& entry) {
    const char* name = reinterpret_cast<const char*>(&entry.args[2]);
    shader_.entry.assign(name, strnlen(name, (entry.args.size() - 2) * 4));
    switch (entry[0]) {
    case ModelVertex:
      shader_.stage = VK_SHADER_STAGE_VERTEX_BIT;
      break;
    case ModelFragment:
      shader_.stage = VK_SHADER_STAGE_FRAGMENT_BIT;
      break;
    case ModelCompute:
      shader_.stage = VK_SHADER_STAGE_COMPUTE_BIT;
      break;
    default:
      break;
    }
  }

  /// Strips arrays, matrices and vectors off `type`, and returns how many slots they take.
  uint32_t unwrap(Operation& type) {
    constexpr uint32_t kUnsizedArray = 16;
    constexpr int kMostNested = 8;
    uint32_t count = 1;
    for (int depth = 0; depth < kMostNested; ++depth, type = definitions_[type[1]]) {
      if (type.op == OpTypeArray) {
        count *= std::max(1U, definitions_[type[2]][2]);
      } else if (type.op == OpTypeRuntimeArray) {
        count *= kUnsizedArray;
      } else if (type.op == OpTypeMatrix) {
        count *= type[2];
      } else if (type.op != OpTypeVector) {
        break;
      }
    }
    return count;
  }

  void describe(const Operation& variable) {
    constexpr uint32_t kMaxSets = 32;
    constexpr uint32_t kMaxLocations = 32;
    auto& decorations = decorations_[variable[1]];
    Operation type = definitions_[definitions_[variable[0]][2]];
    const uint32_t count = unwrap(type);
    const uint32_t storage = variable[2];
    if (decorations.contains(DecBinding)) {
      if (decorations[DecDescriptorSet] >= kMaxSets) {
        throw std::runtime_error("a descriptor set's number is too large");
      }
      const bool writable =
          storage == ClassStorageBuffer || decorations_[type[0]].contains(DecBufferBlock);
      auto& binding = shader_.sets[decorations[DecDescriptorSet]][decorations[DecBinding]];
      binding = {decorations[DecBinding], descriptor_type(type, writable),
                 std::max(count, binding.descriptorCount), VK_SHADER_STAGE_ALL, nullptr};
    } else if (decorations.contains(DecLocation) &&
               (storage == ClassInput || storage == ClassOutput)) {
      const bool input = storage == ClassInput;
      VkFormat format = input ? VK_FORMAT_R32G32B32A32_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM;
      if (type.op == OpTypeInt) {
        format = type[2] != 0 ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;
      }
      for (uint32_t i = 0; i < count && decorations[DecLocation] + i < kMaxLocations; ++i) {
        (input ? shader_.inputs : shader_.outputs)[decorations[DecLocation] + i] = format;
      }
    }
  }

  Shader& shader_;
  std::map<uint32_t, Operation> definitions_;
  std::map<uint32_t, std::map<uint32_t, uint32_t>> decorations_;
  std::vector<Operation> variables_;
};

} // namespace

Shader load_shader(const std::string& path) {
  constexpr size_t kHeaderWords = 5;
  Shader shader;
  shader.code = read_words(path);
  Reflection reflection(shader);
  for (size_t at = kHeaderWords, length = 0; at < shader.code.size(); at += length) {
    const uint32_t* words = &shader.code[at];
    length = words[0] >> 16;
    if (length == 0 || at + length > shader.code.size()) {
      throw std::runtime_error(path + " is truncated or corrupt");
    }
    reflection.note({words[0] & 0xffff, {words + 1, words + length}});
  }
  if (shader.stage == 0) {
    throw std::runtime_error("only compute, vertex and fragment shaders are supported");
  }
  reflection.describe_variables();
  return shader;
}

} // namespace regproof::capture
