; Kernels as SPIR 1.2 has them: with its mangling, its handles, its metadata, and no `convergent`.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024"
target triple = "spir64-unknown-unknown"

%opencl.image2d_t = type opaque
%opencl.event_t = type opaque
%struct.Line = type { i8, i32 }

@mirror.row = internal addrspace(3) global [32 x i32] undef, align 4
; CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST
@edge = addrspace(2) constant i32 18, align 4

declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func void @_Z7barrierj(i32)
declare spir_func i32 @_Z10atomic_addPVU3AS3ii(i32 addrspace(3)*, i32)
declare spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3iPKU3AS1im9ocl_event(i32 addrspace(3)*, i32 addrspace(1)*, i64, %opencl.event_t*)
declare spir_func void @_Z17wait_group_eventsiP9ocl_event(i32, %opencl.event_t**)
declare spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_i(%opencl.image2d_t addrspace(1)*, i32, <2 x i32>)
declare spir_func void @_Z12write_imagei11ocl_image2dDv2_iDv4_i(%opencl.image2d_t addrspace(1)*, <2 x i32>, <4 x i32>)
declare spir_func i32 @_Z15get_image_width11ocl_image2d(%opencl.image2d_t addrspace(1)*)

; Copies `in`, adds line.step to its even elements, and gives it back reversed, with the odd results
; negated. The two branches on one condition invite the optimiser to duplicate the barrier.
define spir_kernel void @mirror(i32 addrspace(1)* %out, i32 addrspace(1)* %in, %struct.Line* byval(%struct.Line) %line) {
  %events = alloca %opencl.event_t*
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %row = getelementptr [32 x i32], [32 x i32] addrspace(3)* @mirror.row, i64 0, i64 0
  %event = call spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3iPKU3AS1im9ocl_event(i32 addrspace(3)* %row, i32 addrspace(1)* %in, i64 32, %opencl.event_t* null)
  store %opencl.event_t* %event, %opencl.event_t** %events
  call spir_func void @_Z17wait_group_eventsiP9ocl_event(i32 1, %opencl.event_t** %events)
  %own = getelementptr i32, i32 addrspace(3)* %row, i64 %id
  %other.id = sub i64 31, %id
  %other = getelementptr i32, i32 addrspace(3)* %row, i64 %other.id
  %to = getelementptr i32, i32 addrspace(1)* %out, i64 %id
  %is.odd = trunc i64 %id to i1
  br i1 %is.odd, label %meet, label %add
add:
  %field = getelementptr %struct.Line, %struct.Line* %line, i64 0, i32 1
  %step = load i32, i32* %field
  %old = call spir_func i32 @_Z10atomic_addPVU3AS3ii(i32 addrspace(3)* %own, i32 %step)
  br label %meet
meet:
  %negates = phi i1 [true, %0], [false, %add]
  call spir_func void @_Z7barrierj(i32 1)
  br i1 %negates, label %odd, label %even
odd:
  %value = load i32, i32 addrspace(3)* %other
  %negative = sub i32 0, %value
  store i32 %negative, i32 addrspace(1)* %to
  ret void
even:
  %same = load i32, i32 addrspace(3)* %other
  store i32 %same, i32 addrspace(1)* %to
  ret void
}

define spir_func <4 x i32> @fetch(%opencl.image2d_t addrspace(1)* %image, i32 %sampler, i32 %x) {
  %at = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  %texel = call spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_i(%opencl.image2d_t addrspace(1)* %image, i32 %sampler, <2 x i32> %at)
  ret <4 x i32> %texel
}

; Each texel becomes the sum of two that lie half the image away, read with different samplers.
define spir_kernel void @shift(%opencl.image2d_t addrspace(1)* %to, %opencl.image2d_t addrspace(1)* %from, i32 %given) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %x = trunc i64 %id to i32
  %width = call spir_func i32 @_Z15get_image_width11ocl_image2d(%opencl.image2d_t addrspace(1)* %to)
  %half = lshr i32 %width, 1
  %left = sub i32 %x, %half
  %right = add i32 %x, %half
  %declared = load i32, i32 addrspace(2)* @edge
  %a = call spir_func <4 x i32> @fetch(%opencl.image2d_t addrspace(1)* %from, i32 %given, i32 %left)
  %b = call spir_func <4 x i32> @fetch(%opencl.image2d_t addrspace(1)* %from, i32 %declared, i32 %right)
  %sum = add <4 x i32> %a, %b
  %at = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  call spir_func void @_Z12write_imagei11ocl_image2dDv2_iDv4_i(%opencl.image2d_t addrspace(1)* %to, <2 x i32> %at, <4 x i32> %sum)
  ret void
}

!opencl.kernels = !{!0, !10}
!opencl.spir.version = !{!20}
!opencl.ocl.version = !{!20}
!opencl.used.extensions = !{!21}
!opencl.used.optional.core.features = !{!22}
!opencl.compiler.options = !{!21}

!0 = !{void (i32 addrspace(1)*, i32 addrspace(1)*, %struct.Line*)* @mirror, !1, !2, !3, !4, !5, !6, !7}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 1, i32 0}
!2 = !{!"kernel_arg_access_qual", !"none", !"none", !"none"}
!3 = !{!"kernel_arg_type", !"int*", !"int*", !"Line"}
!4 = !{!"kernel_arg_type_qual", !"", !"const", !""}
!5 = !{!"kernel_arg_base_type", !"int*", !"int*", !"struct Line"}
!6 = !{!"kernel_arg_name", !"out", !"in", !"line"}
!7 = !{!"reqd_work_group_size", i32 32, i32 1, i32 1}
!10 = !{void (%opencl.image2d_t addrspace(1)*, %opencl.image2d_t addrspace(1)*, i32)* @shift, !11, !12, !13, !14, !15, !16}
!11 = !{!"kernel_arg_addr_space", i32 1, i32 1, i32 0}
!12 = !{!"kernel_arg_access_qual", !"write_only", !"read_only", !"none"}
!13 = !{!"kernel_arg_type", !"image2d_t", !"image2d_t", !"sampler_t"}
!14 = !{!"kernel_arg_type_qual", !"", !"", !""}
!15 = !{!"kernel_arg_base_type", !"image2d_t", !"image2d_t", !"sampler_t"}
!16 = !{!"kernel_arg_name", !"to", !"from", !"given"}
!20 = !{i32 1, i32 2}
!21 = !{}
!22 = !{!"cl_images"}
