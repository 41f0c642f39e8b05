//! Timers, and the extensions that add a query or a function to the API.

use std::time::Duration;
use std::{fs, thread};

use opencl_sys::*;

use super::prelude::*;

const SOURCE: &str = "kernel void k(global uint4 *out) {
    size_t id = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
    out[id] = (uint4)(get_local_size(0), get_local_size(1), get_local_size(2), 0);
}";

case!(timers_advance_together, needs: "host_timer");
fn timers_advance_together(gpu: &Gpu) -> Outcome {
    // Each pair of readings was taken between two others of the host's timer.
    let read =
        || -> Outcome<_> { Ok((gpu.host_time()?, gpu.device_and_host_time()?, gpu.host_time()?)) };
    let (before, first, after) = read()?;
    thread::sleep(Duration::from_millis(30));
    let (later, second, last) = read()?;
    let hosts = [before, first.1, after, after + 30_000_000 * 995 / 1000, later, second.1, last];
    check::ensure(hosts.is_sorted(), format!("the host's times are {hosts:?}"))?;
    let (due, passed) =
        ((later - after) * 995 / 1000..=(last - before) * 1005 / 1000, second.0 - first.0);
    check::ensure(
        due.contains(&passed),
        format!("{passed} ns passed on the device, expected {due:?}"),
    )
}

case!(events_are_timed_by_the_device_timer, needs: "host_timer");
fn events_are_timed_by_the_device_timer(gpu: &Gpu) -> Outcome {
    let (queue, kernel) = (Queue::new(gpu, CL_QUEUE_PROFILING_ENABLE)?, gpu.kernel(SOURCE, "k")?);
    let out = gpu.output::<[u32; 4]>(64)?;
    kernel.set_all(&[&out])?;
    let before = gpu.device_and_host_time()?.0;
    let launch = queue.launch(&kernel, 64, &[])?;
    launch.wait()?;
    let (start, end) =
        (launch.time(CL_PROFILING_COMMAND_START)?, launch.time(CL_PROFILING_COMMAND_END)?);
    let times = [before, start, end, gpu.device_and_host_time()?.0];
    check::ensure(times.is_sorted(), format!("the times are {times:?}"))
}

/// A number that the kernel keeps about the PCI device at the address that the driver reports.
fn in_sysfs(gpu: &Gpu, name: &str) -> Outcome<String> {
    let [domain, bus, device, function]: [u32; 4] =
        gpu.info(CL_DEVICE_PCI_BUS_INFO_KHR)?.value()?;
    let path =
        format!("/sys/bus/pci/devices/{domain:04x}:{bus:02x}:{device:02x}.{function}/{name}");
    fs::read_to_string(&path).map_err(|error| Failure::Wrong(format!("{path}: {error}")))
}

case!(pci_address_names_the_device, needs: "cl_khr_pci_bus_info");
fn pci_address_names_the_device(gpu: &Gpu) -> Outcome {
    check::equal(
        "the vendor",
        in_sysfs(gpu, "vendor")?,
        format!("{:#06x}\n", gpu.number(CL_DEVICE_VENDOR_ID)?),
    )
}

case!(intel_device_attributes, needs: "cl_intel_device_attribute_query cl_khr_pci_bus_info");
fn intel_device_attributes(gpu: &Gpu) -> Outcome {
    check::equal(
        "the id",
        format!("{:#06x}\n", gpu.number(CL_DEVICE_ID_INTEL)?),
        in_sysfs(gpu, "device")?,
    )?;
    let [slices, subslices, units, threads, version] = [
        CL_DEVICE_NUM_SLICES_INTEL,
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL,
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL,
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL,
        CL_DEVICE_IP_VERSION_INTEL,
    ]
    .map(|name| gpu.info(name)?.value::<u32>());
    // Some units may be fused off.
    let (most, present) =
        ((slices? * subslices? * units?) as usize, gpu.number(CL_DEVICE_MAX_COMPUTE_UNITS)?);
    check::ensure((most / 2..=most).contains(&present), format!("{present} units, of {most}"))?;
    check::ensure((6..=8).contains(&threads?) && version? > 0, "the threads or the version")?;
    let features: u64 = gpu.info(CL_DEVICE_FEATURE_CAPABILITIES_INTEL)?.value()?;
    check::equal("the instructions of Gen12 and later", features, 0)
}

case!(uuids_are_lasting, needs: "cl_khr_device_uuid");
fn uuids_are_lasting(gpu: &Gpu) -> Outcome {
    let uuids = |gpu: &Gpu| -> Outcome<[u128; 2]> {
        Ok([gpu.info(CL_DEVICE_UUID_KHR)?.value()?, gpu.info(CL_DRIVER_UUID_KHR)?.value()?])
    };
    let [device, driver] = uuids(gpu)?;
    check::ensure(
        device != 0 && driver != 0 && device != driver,
        format!("{device:x} and {driver:x}"),
    )?;
    check::equal("the same, asked again", uuids(&Gpu::open()?)?, [device, driver])?;
    // Only Windows has these, but their sizes hold anywhere.
    check::equal("the LUID's validity", gpu.info(CL_DEVICE_LUID_VALID_KHR)?.value()?, CL_FALSE)?;
    gpu.info(CL_DEVICE_LUID_KHR)?.value::<[u8; CL_LUID_SIZE_KHR]>()?;
    gpu.info(CL_DEVICE_NODE_MASK_KHR)?.value::<u32>().map(drop)
}

fn check_version(text: &Info, prefix: &str, number: &Info) -> Outcome {
    let (text, number) = (text.text(), number.value::<u32>()?);
    let start = format!("{prefix} {}.{} ", number >> 22, number >> 12 & 0x3ff);
    check::ensure(text.starts_with(&start), format!("{text:?} has the number {number:#x}"))
}

fn check_list(text: &Info, list: &Info) -> Outcome {
    let mut names: Vec<_> = text.text().split([' ', ';']).map(str::to_owned).collect();
    let mut listed: Vec<_> = list.versioned_names().into_iter().map(|(name, _)| name).collect();
    names.retain(|name| !name.is_empty());
    [&mut names, &mut listed].into_iter().for_each(|list| list.sort());
    check::same("the names with versions", &listed, &names)
}

case!(versions_agree_with_strings, needs: "cl_khr_extended_versioning");
fn versions_agree_with_strings(gpu: &Gpu) -> Outcome {
    let (device, platform) = (|name| gpu.info(name), |name| gpu.platform_info(name));
    check_version(
        &platform(CL_PLATFORM_VERSION)?,
        "OpenCL",
        &platform(CL_PLATFORM_NUMERIC_VERSION_KHR)?,
    )?;
    check_version(&device(CL_DEVICE_VERSION)?, "OpenCL", &device(CL_DEVICE_NUMERIC_VERSION_KHR)?)?;
    let language = device(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR)?;
    check_version(&device(CL_DEVICE_OPENCL_C_VERSION)?, "OpenCL C", &language)?;
    check_list(
        &platform(CL_PLATFORM_EXTENSIONS)?,
        &platform(CL_PLATFORM_EXTENSIONS_WITH_VERSION_KHR)?,
    )?;
    check_list(&device(CL_DEVICE_EXTENSIONS)?, &device(CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR)?)?;
    check_list(
        &device(CL_DEVICE_BUILT_IN_KERNELS)?,
        &device(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION_KHR)?,
    )
}

case!(platform_has_an_icd_suffix, needs: "cl_khr_icd");
fn platform_has_an_icd_suffix(gpu: &Gpu) -> Outcome {
    let suffix = gpu.platform_info(CL_PLATFORM_ICD_SUFFIX_KHR)?.text();
    check::ensure(!suffix.is_empty(), "the suffix is empty")
}

case!(queue_created_by_extension, needs: "cl_khr_create_command_queue");
fn queue_created_by_extension(gpu: &Gpu) -> Outcome {
    let (queue, buffer) =
        (Queue::by_extension(gpu, CL_QUEUE_PROFILING_ENABLE)?, gpu.output::<u32>(4)?);
    check::equal(
        "the properties",
        queue.info(CL_QUEUE_PROPERTIES)?.value()?,
        CL_QUEUE_PROFILING_ENABLE,
    )?;
    queue.fill(&buffer, 0..4, &[7], &[])?;
    check::same("the buffer", &queue.read(&buffer, 0..4)?, &[7; 4])
}

case!(suggested_local_size_is_the_one_used, needs: "cl_khr_suggested_local_work_size");
fn suggested_local_size_is_the_one_used(gpu: &Gpu) -> Outcome {
    let kernel = gpu.kernel(SOURCE, "k")?;
    [&[1][..], &[2000], &[509], &[48, 30], &[6, 7, 20]].into_iter().try_for_each(|global| {
        let out = gpu.output::<[u32; 4]>(global.iter().product())?;
        gpu.run(&kernel, Range::new(global), &[&out])?;
        let used = gpu.read(&out)?[0].map(|size| size as usize);
        check::same(
            &format!("{global:?}"),
            &gpu.suggested_local_size(&kernel, global)?,
            &used[..global.len()],
        )
    })
}
