// The target takes the source for a log too: error: identifier "Real" is undefined
#if defined(A) && (B || C) && ORDER >= 2
#if PRECISION == 2 && !defined(D)
typedef double Real;
#define BLOCK 4
#endif
__global__ void k(Real *y) { *y = BLOCK; }
#endif
