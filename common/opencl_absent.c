/* What stands in for the list of devices in a build without OpenCL. */
#include "opencl_devices.h"

#include "fail.h"

qog_status qog_opencl_list(qog_opencl_device devices[QOG_OPENCL_MOST_DEVICES], int *count) {
    (void)devices;
    *count = 0;
    return QOG_FAIL(QOG_LIMIT, "this build of QoG has no OpenCL back end; install "
                               "opencl-c-headers and build it again, with QOG_OPENCL on");
}
