/* A listing is compiled code as text, with the source line of each instruction: PTX for NVIDIA, and
 * machine instructions for AMD. These are the marks that a back end adds to the vendor's text. */
#ifndef TSM_COMPILER_LISTING_H
#define TSM_COMPILER_LISTING_H

/* Starts a line that says where the instructions after it come from: FILE:LINE, and then the same
 * for each caller that it was inlined into, with tabs between. */
#define TSM_LISTING_PLACE ".at "

/* Ends an instruction of PTX that the assembler changed: by the bytes of the access to shared
 * memory that it became, 0 if it became part of another; or by making room for it in registers. */
#define TSM_LISTING_WIDTH "// machine bytes: "
#define TSM_LISTING_SPILL "// spills"

/* Starts an AMD kernel: its name, and then the scalar registers that hold the addresses of its
 * dispatch packet and its arguments and the block's three indices, -1 for each that it lacks. */
#define TSM_LISTING_KERNEL ".kernel "

/* Gives the offset and size of the kernel's next argument. */
#define TSM_LISTING_ARGUMENT ".argument "

#endif
