#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// Subgroup operations, which need linear VGPRs, and an atomic whose result is tied.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {
  uint total;
  uint counts[];
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint count = counts[i];
  if (count < 1000) {
    uint before = subgroupExclusiveAdd(count);
    count = before + atomicAdd(total, subgroupMax(count) + i);
  }
  counts[i] = count;
}
