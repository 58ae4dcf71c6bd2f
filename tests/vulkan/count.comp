#version 450
// Not atomic, so that runs which overlap lose counts.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Counter { uint runs; uint noise; };
layout(push_constant) uniform Work { uint iterations; };

void main()
{
    uint value = noise;
    for (uint i = 0; i < iterations; i++)
        value = value * 1664525u + 1013904223u;
    noise = value;
    runs += 1;
}
