/* Answers NVML's calls as a busy GPU would that is held back now by power and now by heat. */
typedef struct device device;
typedef struct process process;

int nvmlInit_v2(void) {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, device **found) {
    *found = (device *)address;
    return 0;
}

int nvmlDeviceGetClockInfo(device *gpu, int which, unsigned *mhz) {
    *mhz = which == 1 ? 1410 : 2619;
    return !gpu;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(device *gpu, unsigned long long *reasons) {
    static unsigned calls;
    *reasons = calls++ % 2 ? 0x1 | 0x4 : 0x40;
    return !gpu;
}

int nvmlDeviceGetComputeRunningProcesses_v3(device *gpu, unsigned *count, process *list) {
    *count = 3;
    return gpu && !list ? 7 : 2;
}
