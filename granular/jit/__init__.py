"""How kernels are compiled and kept, and the use of numba's and LLVM's internals that takes."""
