//! Mesa's AMD compiler, reached through Vulkan.

use std::ffi::CString;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;

use crate::Result;

/// What the compiler made of a shader.
pub struct Compiled {
    pub instructions: u64,
    pub vector_registers: u64,
    pub assembly: String,
}

/// A buffer that a shader declares.
pub struct Binding {
    pub group: u32,
    pub index: u32,
    pub uniform: bool,
}

/// The process is short-lived, so nothing is ever destroyed.
pub struct Driver {
    pub chip: String,
    device: ash::Device,
    executables: executables::Device,
    _library: ash::Entry,
}

impl Driver {
    pub fn open() -> Result<Self> {
        // SAFETY: the system's Vulkan loader is called with structures that outlive each call, and
        // stays loaded for as long as the device exists.
        unsafe {
            let library = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = library.create_instance(&info, None)?;
            let (physical, properties) = instance
                .enumerate_physical_devices()?
                .into_iter()
                .map(|physical| (physical, instance.get_physical_device_properties(physical)))
                .find(|(_, properties)| properties.vendor_id == 0x1002)
                .ok_or("no AMD device: set RADV_FORCE_FAMILY=navi21 and install Mesa's RADV")?;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [executables::NAME.as_ptr()];
            let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
            let mut inspect = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features)
                .push_next(&mut inspect);
            let device = instance.create_device(physical, &info, None)?;
            Ok(Self {
                chip: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                executables: executables::Device::new(&instance, &device),
                device,
                _library: library,
            })
        }
    }

    pub fn compile(&self, spirv: &[u32], entry: &str, bindings: &[Binding]) -> Result<Compiled> {
        let entry = CString::new(entry)?;
        let layout = self.layout(bindings)?;
        // SAFETY: naga has validated the module, and `layout` holds every binding that it declares.
        let pipeline = unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(spirv);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&info, None)?)
                .name(&entry);
            let capture = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
                | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
            let info =
                vk::ComputePipelineCreateInfo::default().flags(capture).stage(stage).layout(layout);
            self.device
                .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
                .map_err(|(_, error)| error)?[0]
        };
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        Ok(Compiled {
            instructions: self.statistic(&executable, "Instructions")?,
            vector_registers: self.statistic(&executable, "VGPRs")?,
            assembly: self.assembly(&executable)?,
        })
    }

    fn layout(&self, bindings: &[Binding]) -> Result<vk::PipelineLayout> {
        let mut sets = Vec::new();
        for group in 0..=bindings.iter().map(|binding| binding.group).max().unwrap_or(0) {
            let members = bindings.iter().filter(|binding| binding.group == group);
            let entries: Vec<_> = members
                .map(|binding| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(binding.index)
                        .descriptor_count(1)
                        .stage_flags(vk::ShaderStageFlags::COMPUTE)
                        .descriptor_type(if binding.uniform {
                            vk::DescriptorType::UNIFORM_BUFFER
                        } else {
                            vk::DescriptorType::STORAGE_BUFFER
                        })
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            // SAFETY: `entries` outlives the call.
            sets.push(unsafe { self.device.create_descriptor_set_layout(&info, None)? });
        }
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: `sets` were made by this device.
        Ok(unsafe { self.device.create_pipeline_layout(&info, None)? })
    }

    fn statistic(&self, executable: &vk::PipelineExecutableInfoKHR, name: &str) -> Result<u64> {
        // SAFETY: the pipeline was made with statistics captured, and RADV's are all integers.
        unsafe {
            let all = self.executables.get_pipeline_executable_statistics(executable)?;
            let found = all.iter().find(|statistic| {
                statistic.name_as_c_str().is_ok_and(|text| text.to_bytes() == name.as_bytes())
            });
            Ok(found.ok_or_else(|| format!("the driver reports no {name}"))?.value.u64)
        }
    }

    fn assembly(&self, executable: &vk::PipelineExecutableInfoKHR) -> Result<String> {
        // SAFETY: the first call gives each text's size, and the second fills buffers of that size.
        unsafe {
            let mut forms =
                self.executables.get_pipeline_executable_internal_representations(executable)?;
            let mut texts: Vec<_> = forms.iter().map(|form| vec![0_u8; form.data_size]).collect();
            for (form, text) in forms.iter_mut().zip(&mut texts) {
                form.p_data = text.as_mut_ptr().cast();
            }
            let fill = self.executables.fp().get_pipeline_executable_internal_representations_khr;
            fill(self.device.handle(), executable, &mut (forms.len() as u32), forms.as_mut_ptr())
                .result()?;
            let index = forms.iter().position(|form| form.name_as_c_str() == Ok(c"Assembly"));
            Ok(String::from_utf8_lossy(&texts[index.ok_or("no disassembly")?]).into_owned())
        }
    }
}
