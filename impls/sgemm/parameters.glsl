// As in parameters.h.
layout(push_constant) uniform Parameters {
    uvec2 a, b, c;
    uvec2 lda, ldb, ldc;
    uint m, n, k, accumulate;
} p;
