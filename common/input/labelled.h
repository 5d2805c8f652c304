/* Names and values as microcontrollers print them: "Temperature: 4.1 C, Humidity=40". */
#ifndef INPUT_LABELLED_H
#define INPUT_LABELLED_H

#include "input/observation.h"

/* Returns whether the line opens with a label, perhaps after a time. Only then are its values read.
 */
bool labelled_read(struct span line, struct observation *observation);
/* A bit for each wanted field that the line labels with a number, by the field's number modulo 64;
 * 0 if it is no such line. Nothing is learned from it, and the observation is left clear. */
uint64_t labelled_probe(struct span line, struct observation *observation);

#endif
