/* ROCTx ranges. They do nothing where its library is not installed. */
#ifndef KPICK_DEVICE_HIP_ROCTX_H
#define KPICK_DEVICE_HIP_ROCTX_H

void roctx_push(const char *label);
void roctx_pop(void);

#endif
