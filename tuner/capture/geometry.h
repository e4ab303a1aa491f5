/* Guesses a saved launch's parameters, its shape, and how its sizes follow from them. Every guess
 * gives the launch as it was at the default. At another configuration a wrong one costs a trial,
 * which fails its verification. */
#ifndef TSM_CAPTURE_GEOMETRY_H
#define TSM_CAPTURE_GEOMETRY_H

#include "tuner/capture/captured.h"

void tsm_captured_guess_geometry(tsm_captured *captured);

#endif
