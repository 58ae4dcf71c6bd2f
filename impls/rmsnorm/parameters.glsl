// As in parameters.h.
#define HUGE uintBitsToFloat((127u + 100u) << 23)
#define SCALE_DOWN uintBitsToFloat((127u - 84u) << 23)
#define TINY uintBitsToFloat((127u - 90u) << 23)
#define SCALE_UP uintBitsToFloat((127u + 90u) << 23)

layout(push_constant) uniform Parameters {
    uvec2 x, weight, y;
    uvec2 ldx, ldy;
    uint rows, width;
    float epsilon, epsilon_down, epsilon_up;
} p;
