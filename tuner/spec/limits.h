/* The most that a spec may hold, beyond the limits of its YAML and of the model. */
#ifndef TSM_SPEC_LIMITS_H
#define TSM_SPEC_LIMITS_H

enum {
    TSM_MAX_SHAPES = 65536,
    TSM_MAX_CONSTRAINTS = 512,
    TSM_MAX_OPTIONS = 256, /* for each vendor; also the most include folders */
};

#endif
