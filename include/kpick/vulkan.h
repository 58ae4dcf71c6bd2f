/* Racing Vulkan kernels on the application's own queue, or in its own command buffers. This header
 * needs no Vulkan header: handles are passed as void pointers.
 *
 * An impl gets a VkCommandBuffer in the recording state as launch->stream, and records into it.
 *  - kpick_call, or a NULL stream: the buffer is kpick's, which submits it to the queue, ordered
 *    after all earlier work there and before all later work, with its writes visible to the host.
 *  - kpick_call_on with your own VkCommandBuffer, outside a render pass: the work is recorded
 *    there. Barriers around it are yours to place, and whatever the impl binds stays bound. Tell
 *    kpick later what became of the buffer.
 *
 * In your own buffer only timestamps can time a trial, what a failed impl recorded stays, and
 * hangs are yours to detect. An impl that calls another op passes on launch->stream. At most 256
 * of kpick's buffers are in flight; past that a call waits. kpick's copy of volk is private. */
#ifndef KPICK_VULKAN_H
#define KPICK_VULKAN_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The device was created with the bufferDeviceAddress feature, which the bundled ops need. */
#define KPICK_VULKAN_BUFFER_DEVICE_ADDRESS 1U

typedef struct {
    size_t struct_size;
    void *instance;        /* VkInstance, of Vulkan 1.1 or later */
    void *physical_device; /* VkPhysicalDevice */
    void *device;          /* VkDevice */
    void *queue;           /* VkQueue. NULL: calls must bring their own command buffers */
    uint32_t queue_family; /* of that queue, and of those command buffers */
    uint32_t flags;        /* KPICK_VULKAN_... */
    /* Your vkGetInstanceProcAddr. NULL: that of libvulkan.so.1. kpick may hold a lock while it
     * runs this and the functions that it gives, so they must not call kpick. */
    kpick_function get_instance_proc_addr;
    /* Bracket each use of the queue. Needed if your threads use it while kpick may. Set both or
     * neither, and do not call kpick between them. */
    void (*lock_queue)(void *user);
    void (*unlock_queue)(void *user);
    void *user;
} kpick_vulkan_handles;

/* From any thread. The handles stay yours, and must outlive the device and its ops. You own *out;
 * see kpick_device_close. */
KPICK_API kpick_status kpick_vulkan_adopt(const kpick_vulkan_handles *handles, kpick_device **out);

/* Fills *out, up to its struct_size, with what an adopted or opened device uses. Its lock_queue and
 * unlock_queue are never NULL: bracket your own submissions with them. Any thread. */
KPICK_API kpick_status kpick_vulkan_handles_of(const kpick_device *device,
                                               kpick_vulkan_handles *out);

/* Call one of these two, from any thread, before you reset or free a command buffer that kpick
 * recorded into: it has run to its end, or it never will. Until then its trials stay out, and the
 * best impl so far serves. A buffer that holds no trial is no error. */
KPICK_API kpick_status kpick_vulkan_completed(kpick_device *device, void *command_buffer);
KPICK_API kpick_status kpick_vulkan_discarded(kpick_device *device, void *command_buffer);

/* Call this before recording a buffer that you will submit more than once. It is then treated like
 * a graph capture, and gets no trials, until kpick_vulkan_discarded. */
KPICK_API kpick_status kpick_vulkan_reused(kpick_device *device, void *command_buffer);

#ifdef __cplusplus
}
#endif

#endif
