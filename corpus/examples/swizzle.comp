#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Halves and bytes that trade places in a divergent loop.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {
  f16vec4 halves[64];
  u8vec4 bytes[64];
  vec4 points[];
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec4 point = points[i];
  f16vec4 weight = halves[i & 63];
  for (int k = 0; k < int(point.w); k++) {
    point = point.yzxw * points[k] + point.zxyw;
    if (point.x > 3.0) {
      weight = weight.wzyx * weight;
    }
  }
  points[i] = point;
  halves[i & 63] = weight;
  bytes[i & 63] = bytes[(i + 1) & 63].wzyx + u8vec4(1);
}
