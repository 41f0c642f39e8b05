//! The table through which the ICD loader makes every call.

use cruller_gen::fork::Lazy;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::entry::{Creating, Enqueuing, Query, Status, absent, silence_panics};
use super::{
    context, device, event, kernel, launch, memory, native, platform, program, queue, transfer,
};
use super::{gl, image, image_transfer, pipe, sampler, shared, sub_group};
use super::{release, retain, set_destructor};
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::kernel::Kernel;
use crate::core::memory::Memory;
use crate::core::platform::Platform;
use crate::core::program::Program;
use crate::core::queue::Queue;
use crate::core::sampler::Sampler;
use crate::device::Device;

pub static DISPATCH: Lazy<cl_icd_dispatch> = Lazy::new(|| {
    silence_panics();
    table()
});

fn table() -> cl_icd_dispatch {
    cl_icd_dispatch {
        // The platform and its devices.
        clGetPlatformIDs: platform::ids.status(),
        clGetPlatformInfo: platform::info.query(),
        clGetExtensionFunctionAddress: Some(platform::function_address),
        clGetExtensionFunctionAddressForPlatform: Some(platform::function_address_for),
        clUnloadCompiler: platform::unload_compiler.status(),
        clUnloadPlatformCompiler: platform::unload_platform_compiler.status(),
        clGetDeviceIDs: device::ids.status(),
        clGetDeviceInfo: device::info.query(),
        clRetainDevice: device::retain_or_release.status(),
        clReleaseDevice: device::retain_or_release.status(),
        clRetainDeviceEXT: device::retain_or_release.status(),
        clReleaseDeviceEXT: device::retain_or_release.status(),
        clGetDeviceAndHostTimer: device::both_times.status(),
        clGetHostTimer: device::host_time.status(),

        // Contexts and queues.
        clCreateContext: context::create.creating(),
        clCreateContextFromType: context::create_from_type.creating(),
        clRetainContext: retain::<Context>.status(),
        clReleaseContext: release::<Context>.status(),
        clSetContextDestructorCallback: set_destructor::<Context>.status(),
        clGetContextInfo: context::info.query(),
        clCreateCommandQueue: queue::create.creating(),
        clCreateCommandQueueWithProperties: queue::create_with_properties.creating(),
        clRetainCommandQueue: retain::<Queue>.status(),
        clReleaseCommandQueue: queue::release.status(),
        clGetCommandQueueInfo: queue::info.query(),
        clSetCommandQueueProperty: queue::set_property.status(),
        clSetDefaultDeviceCommandQueue: queue::set_default.status(),
        clFlush: queue::flush.status(),
        clFinish: queue::finish.status(),
        clEnqueueMarkerWithWaitList: queue::marker.enqueuing(),
        clEnqueueBarrierWithWaitList: queue::barrier.enqueuing(),
        clEnqueueMarker: queue::plain_marker.status(),
        clEnqueueBarrier: queue::plain_barrier.status(),
        clEnqueueWaitForEvents: queue::wait_for_events.status(),

        // Events.
        clCreateUserEvent: event::create_user.creating(),
        clSetUserEventStatus: event::set_user_status.status(),
        clRetainEvent: retain::<Event>.status(),
        clReleaseEvent: release::<Event>.status(),
        clWaitForEvents: event::wait.status(),
        clSetEventCallback: event::set_callback.status(),
        clGetEventInfo: event::info.query(),
        clGetEventProfilingInfo: event::profiling_info.query(),

        // Buffers.
        clCreateBuffer: memory::create_buffer.creating(),
        clCreateBufferWithProperties: memory::create_buffer_with_properties.creating(),
        clCreateSubBuffer: memory::create_sub_buffer.creating(),
        clRetainMemObject: retain::<Memory>.status(),
        clReleaseMemObject: release::<Memory>.status(),
        clSetMemObjectDestructorCallback: set_destructor::<Memory>.status(),
        clGetMemObjectInfo: memory::info.query(),
        clEnqueueReadBuffer: transfer::read.enqueuing(),
        clEnqueueWriteBuffer: transfer::write.enqueuing(),
        clEnqueueCopyBuffer: transfer::copy.enqueuing(),
        clEnqueueReadBufferRect: transfer::read_rectangle.enqueuing(),
        clEnqueueWriteBufferRect: transfer::write_rectangle.enqueuing(),
        clEnqueueCopyBufferRect: transfer::copy_rectangle.enqueuing(),
        clEnqueueFillBuffer: transfer::fill.enqueuing(),
        clEnqueueMapBuffer: transfer::map.creating(),
        clEnqueueUnmapMemObject: transfer::unmap.enqueuing(),
        clEnqueueMigrateMemObjects: transfer::migrate.enqueuing(),

        // Pipes.
        clCreatePipe: pipe::create.creating(),
        clGetPipeInfo: pipe::info.query(),

        // Shared virtual memory.
        clSVMAlloc: Some(shared::allocate),
        clSVMFree: Some(shared::free),
        clEnqueueSVMFree: shared::enqueue_free.enqueuing(),
        clEnqueueSVMMemcpy: shared::copy.enqueuing(),
        clEnqueueSVMMemFill: shared::fill.enqueuing(),
        clEnqueueSVMMap: shared::map.enqueuing(),
        clEnqueueSVMUnmap: shared::unmap.enqueuing(),
        clEnqueueSVMMigrateMem: shared::migrate.enqueuing(),
        clSetKernelArgSVMPointer: shared::set_argument.status(),
        clSetKernelExecInfo: shared::set_execution_info.status(),

        // Images and samplers.
        clGetSupportedImageFormats: image::formats.status(),
        clCreateImage: image::create.creating(),
        clCreateImageWithProperties: image::create_with_properties.creating(),
        clCreateImage2D: image::create_2d.creating(),
        clCreateImage3D: image::create_3d.creating(),
        clGetImageInfo: image::info.query(),
        clEnqueueReadImage: image_transfer::read.enqueuing(),
        clEnqueueWriteImage: image_transfer::write.enqueuing(),
        clEnqueueCopyImage: image_transfer::copy.enqueuing(),
        clEnqueueCopyImageToBuffer: image_transfer::copy_to_buffer.enqueuing(),
        clEnqueueCopyBufferToImage: image_transfer::copy_from_buffer.enqueuing(),
        clEnqueueFillImage: image_transfer::fill.enqueuing(),
        clEnqueueMapImage: image_transfer::map.creating(),
        clCreateSampler: sampler::create.creating(),
        clCreateSamplerWithProperties: sampler::create_with_properties.creating(),
        clRetainSampler: retain::<Sampler>.status(),
        clReleaseSampler: release::<Sampler>.status(),
        clGetSamplerInfo: sampler::info.query(),

        // Programs and kernels.
        clCreateProgramWithSource: program::create_with_source.creating(),
        clCreateProgramWithBinary: program::create_with_binary.creating(),
        clCreateProgramWithIL: program::create_with_il.creating(),
        clSetProgramSpecializationConstant: program::specialise.status(),
        clRetainProgram: retain::<Program>.status(),
        clReleaseProgram: release::<Program>.status(),
        clBuildProgram: program::build.status(),
        clCompileProgram: program::compile.status(),
        clLinkProgram: program::link.creating(),
        clCreateProgramWithBuiltInKernels: program::create_with_built_in_kernels.creating(),
        clGetProgramInfo: program::info.status(),
        clGetProgramBuildInfo: program::build_info.query(),
        clCreateKernel: kernel::create.creating(),
        clCreateKernelsInProgram: kernel::create_all.status(),
        clCloneKernel: kernel::clone.creating(),
        clRetainKernel: retain::<Kernel>.status(),
        clReleaseKernel: release::<Kernel>.status(),
        clSetKernelArg: kernel::set_argument.status(),
        clGetKernelInfo: kernel::info.query(),
        clGetKernelArgInfo: kernel::argument_info.query(),
        clGetKernelWorkGroupInfo: kernel::work_group_info.query(),
        clGetKernelSubGroupInfo: sub_group::info.status(),
        clGetKernelSubGroupInfoKHR: sub_group::info.status(),
        clEnqueueNDRangeKernel: launch::range.enqueuing(),
        clEnqueueTask: launch::task.enqueuing(),
        clEnqueueNativeKernel: native::enqueue.enqueuing(),

        // Sharing with OpenGL.
        clGetGLContextInfoKHR: gl::context_info.query(),
        clCreateFromGLBuffer: gl::buffer.creating(),
        clCreateFromGLTexture: gl::texture.creating(),
        clCreateFromGLTexture2D: gl::texture_of_kind::<CL_GL_OBJECT_TEXTURE2D>.creating(),
        clCreateFromGLTexture3D: gl::texture_of_kind::<CL_GL_OBJECT_TEXTURE3D>.creating(),
        clCreateFromGLRenderbuffer: gl::renderbuffer.creating(),
        clCreateEventFromGLsyncKHR: gl::event.creating(),
        clEnqueueAcquireGLObjects: gl::acquire.enqueuing(),
        clEnqueueReleaseGLObjects: gl::release.enqueuing(),
        clGetGLObjectInfo: gl::object_info.status(),
        clGetGLTextureInfo: gl::texture_info.status(),

        // Partitions are not offered.
        clCreateSubDevices: absent::<Device, CL_INVALID_VALUE, _>(),
        clCreateSubDevicesEXT: absent::<Device, CL_INVALID_VALUE, _>(),

        // Nor are the other optional parts of the API.
        clSetProgramReleaseCallback: absent::<Program, CL_INVALID_OPERATION, _>(),

        // Nor is sharing with any graphics API but OpenGL.
        clCreateFromEGLImageKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clCreateEventFromEGLSyncKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clEnqueueAcquireEGLObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clEnqueueReleaseEGLObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clGetDeviceIDsFromD3D10KHR: absent::<Platform, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D10BufferKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D10Texture2DKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D10Texture3DKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clEnqueueAcquireD3D10ObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clEnqueueReleaseD3D10ObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clGetDeviceIDsFromD3D11KHR: absent::<Platform, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D11BufferKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D11Texture2DKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clCreateFromD3D11Texture3DKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clEnqueueAcquireD3D11ObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clEnqueueReleaseD3D11ObjectsKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clGetDeviceIDsFromDX9MediaAdapterKHR: absent::<Platform, CL_INVALID_OPERATION, _>(),
        clCreateFromDX9MediaSurfaceKHR: absent::<Context, CL_INVALID_OPERATION, _>(),
        clEnqueueAcquireDX9MediaSurfacesKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),
        clEnqueueReleaseDX9MediaSurfacesKHR: absent::<Queue, CL_INVALID_OPERATION, _>(),

        // The table of OpenCL 3.0 ends before this field.
        clGetKernelSuggestedLocalWorkSize: 0,
    }
}
