//! The optional things that a device may advertise, by the names that cases use for them.
//!
//! Extensions, features of OpenCL C and versions of SPIR-V have their own names. The rest get theirs here.

use std::collections::BTreeSet;

use opencl_sys::*;

use crate::Outcome;
use crate::cl::Gpu;

pub type Features = BTreeSet<String>;

const ANY: u64 = !0;

/// Each is offered if the answer to its query has one of these bits.
#[rustfmt::skip]
const CAPABILITIES: &[(&str, cl_device_info, u64)] = &[
    ("coarse_grained_svm", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    ("fine_grained_svm", CL_DEVICE_SVM_CAPABILITIES, !CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    ("independent_forward_progress", CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, ANY),
    ("native_kernels", CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL),
    ("non_uniform_work_groups", CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, ANY),
    ("out_of_order_queues", CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    ("replaceable_default_queue", CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
    ("sub_devices", CL_DEVICE_PARTITION_MAX_SUB_DEVICES, ANY),
];

pub fn offered(gpu: &Gpu) -> Outcome<Features> {
    let mut names: Features =
        gpu.info(CL_DEVICE_EXTENSIONS)?.text().split_whitespace().map(Into::into).collect();
    names.extend(gpu.info(CL_DEVICE_IL_VERSION)?.text().split_whitespace().map(Into::into));
    let listed = |query| gpu.info(query).map(|list| list.versioned_names().into_iter());
    names.extend(listed(CL_DEVICE_OPENCL_C_FEATURES)?.map(|(name, _)| name));
    let readable =
        gpu.image_formats(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, CL_MEM_OBJECT_IMAGE2D)?;
    let mut others = vec![
        ("built_in_kernels", !gpu.info(CL_DEVICE_BUILT_IN_KERNELS)?.text().is_empty()),
        ("host_timer", gpu.platform_info(CL_PLATFORM_HOST_TIMER_RESOLUTION)?.value::<u64>()? > 0),
        ("opencl_c_2_0", listed(CL_DEVICE_OPENCL_C_ALL_VERSIONS)?.any(|entry| entry.1 >> 22 == 2)),
        ("readable_nv12", readable.iter().any(|format| format.0 == CL_NV12_INTEL)),
    ];
    for &(name, query, bits) in CAPABILITIES {
        others.push((name, gpu.number(query)? as u64 & bits != 0));
    }
    names.extend(others.into_iter().filter(|other| other.1).map(|other| other.0.into()));
    Ok(names)
}
