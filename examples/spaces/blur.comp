// A 5 x 5 box blur. Each invocation does a tile of TILE_X by TILE_Y pixels, side by side or, if
// STRIDED, a group's width apart.
#version 450

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint TILE_X = 1;
layout(constant_id = 3) const uint TILE_Y = 1;
layout(constant_id = 4) const uint STRIDED = 0;

layout(push_constant) uniform Size { uint width, height; };
// The input, with a border of 2, and then the output.
layout(binding = 0) buffer Pixels { float pixels[]; };

void main()
{
    uint left = gl_WorkGroupID.x * gl_WorkGroupSize.x * TILE_X;
    for (uint j = 0; j < TILE_Y; j++) {
        for (uint i = 0; i < TILE_X; i++) {
            uint x = left + (STRIDED == 1 ? i * gl_WorkGroupSize.x + gl_LocalInvocationID.x
                                          : gl_LocalInvocationID.x * TILE_X + i);
            uint y = gl_GlobalInvocationID.y * TILE_Y + j;
            if (x >= width || y >= height)
                continue;
            float sum = 0;
            for (uint row = 0; row < 5; row++)
                for (uint column = 0; column < 5; column++)
                    sum += pixels[(y + row) * (width + 4) + x + column];
            pixels[(width + 4) * (height + 4) + y * width + x] = sum / 25;
        }
    }
}
