#version 450
// Interpolation, sampling, a uniform branch and a discard.

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Settings {
  float cutoff;
  int blur;
};

void main() {
  colour = texture(picture, position);
  if (colour.a < cutoff) {
    discard;
  }
  if (blur != 0) {
    colour = colour * 0.75 + textureLod(picture, position.yx, 2.0) * cutoff;
  }
}
