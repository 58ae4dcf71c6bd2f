// What every GLSL kernel starts with. Addresses are pairs of words, to do without shaderInt64.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x_id = 0) in;
const uint THREADS = gl_WorkGroupSize.x;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Float { float value; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Float4 { vec4 value; };

// The grid's rows, end to end.
uint group_index()
{
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

uvec2 add64(uvec2 a, uvec2 b)
{
    uint carry;
    uint low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 element(uvec2 floats, uint index)
{
    return add64(floats, uvec2(index << 2, index >> 30));
}

uvec2 row_of(uvec2 matrix, uvec2 ld, uint row)
{
    uint high, low;
    umulExtended(ld.x, row, high, low);
    high += ld.y * row;
    return add64(matrix, uvec2(low << 2, high << 2 | low >> 30));
}

float load(uvec2 floats, uint index)
{
    return Float(element(floats, index)).value;
}

void store(uvec2 floats, uint index, float value)
{
    Float(element(floats, index)).value = value;
}

bool holds_float4(uvec2 address)
{
    return address.x % 16 == 0;
}
