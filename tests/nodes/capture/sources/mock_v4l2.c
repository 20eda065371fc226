/* A V4L2 driver for LD_PRELOAD, on which OpenCV's own capture code runs.
 *
 * It answers for the file $MOCK_CAMERA/device, whose pages serve as the buffers, when /dev/video77
 * is opened. Beside that file, `script` holds the formats, the seconds until the first frame, the
 * age of each frame, and whether another program has the camera. The frames are the files 0, 1, ...
 * in turn. While a file `unplugged` exists, every request fails.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME "/dev/video77"
#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
enum { WIDTH = 64, HEIGHT = 48, RATE = 50, BUFFERS = 4, LENGTH = 1 << 16 };

static char formats[64];
static double delay, age, due;
static int busy, streaming, frame, queued[BUFFERS];
static __u32 format;

static const char *beside(const char *name) {
    static __thread char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("MOCK_CAMERA"), name);
    return path;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int is_camera(int descriptor) {
    struct stat given, device;
    return !fstat(descriptor, &given) && !stat(beside("device"), &device) &&
           given.st_ino == device.st_ino && given.st_dev == device.st_dev;
}

static int open_camera(const char *path, int flags, va_list rest) {
    if (strcmp(path, NAME)) return REAL(open64)(path, flags, va_arg(rest, int));
    FILE *script = fopen(beside("script"), "r");
    if (fscanf(script, "%63s %lf %lf %d", formats, &delay, &age, &busy) != 4) abort();
    fclose(script);
    return REAL(open64)(beside("device"), O_RDWR);
}

#define OPEN(function)                               \
    int function(const char *path, int flags, ...) { \
        va_list rest;                                \
        va_start(rest, flags);                       \
        int result = open_camera(path, flags, rest); \
        va_end(rest);                                \
        return result;                               \
    }
OPEN(open)
OPEN(open64)

static __u32 format_at(unsigned index) {
    __u32 code = 0;
    if (index < strlen(formats) / 4) memcpy(&code, formats + 4 * index, 4);
    return code;
}

static int describe(struct v4l2_pix_format *picture) {
    *picture = (struct v4l2_pix_format){
        WIDTH, HEIGHT, format ?: format_at(0), V4L2_FIELD_NONE, 2 * WIDTH, 2 * WIDTH * HEIGHT};
    return 0;
}

static int dequeue(int descriptor, struct v4l2_buffer *buffer) {
    static char bytes[LENGTH];
    char name[16];
    int index = 0;
    if (!streaming) return EINVAL;
    while (index < BUFFERS && !queued[index]) index++;
    if (index == BUFFERS || now() < due) return EAGAIN;
    sprintf(name, "%d", frame++);
    if (access(beside(name), F_OK)) strcpy(name, "0"), frame = 1;
    FILE *file = fopen(beside(name), "rb");
    buffer->bytesused = fread(bytes, 1, LENGTH, file);
    fclose(file);
    if (pwrite(descriptor, bytes, buffer->bytesused, index * LENGTH) < 0) return EIO;
    double stamp = age < 0 ? 0 : now() - age;
    buffer->timestamp = (struct timeval){stamp, (stamp - (long)stamp) * 1e6};
    buffer->index = index, buffer->length = LENGTH, queued[index] = 0;
    due = now() + 1.0 / RATE;
    return 0;
}

/* Returns 0, or the error's number. */
static int answer(int descriptor, unsigned request, void *argument) {
    struct v4l2_buffer *buffer = argument;
    struct v4l2_format *form = argument;
    struct v4l2_fmtdesc *entry = argument;
    if (!access(beside("unplugged"), F_OK)) return ENODEV;
    switch (request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities =
            V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_ENUM_FMT:
        return (entry->pixelformat = format_at(entry->index)) ? 0 : EINVAL;
    case VIDIOC_G_FMT:
        return format_at(0) ? describe(&form->fmt.pix) : EINVAL;
    case VIDIOC_S_FMT: /* as UVC does, it answers a format that it lacks with its first */
        if (busy) return EBUSY;
        format = format_at(0);
        for (unsigned index = 0; format_at(index); index++)
            if (format_at(index) == form->fmt.pix.pixelformat) format = format_at(index);
        return describe(&form->fmt.pix);
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe =
            (struct v4l2_fract){1, RATE};
        return 0;
    case VIDIOC_REQBUFS:
    case VIDIOC_STREAMOFF:
        memset(queued, 0, sizeof queued), streaming = 0;
        return ftruncate(descriptor, BUFFERS * LENGTH) ? EIO : 0;
    case VIDIOC_QUERYBUF:
        buffer->length = LENGTH, buffer->m.offset = buffer->index * LENGTH;
        return 0;
    case VIDIOC_QBUF:
        if (queued[buffer->index]) return EINVAL;
        queued[buffer->index] = 1;
        return 0;
    case VIDIOC_STREAMON:
        streaming = 1, frame = 0, due = now() + delay;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(descriptor, buffer);
    }
    return ENOTTY;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!is_camera(descriptor)) return REAL(ioctl)(descriptor, request, argument);
    int error = answer(descriptor, request, argument);
    errno = error;
    return error ? -1 : 0;
}

int select(int count, fd_set *readable, fd_set *writable, fd_set *broken, struct timeval *timeout) {
    if (!count || !timeout || !is_camera(count - 1))
        return REAL(select)(count, readable, writable, broken, timeout);
    double wait = due - now(), limit = timeout->tv_sec + timeout->tv_usec / 1e6;
    if (wait > 0) usleep(1e6 * (wait < limit ? wait : limit) + 1);
    return wait < limit;
}
