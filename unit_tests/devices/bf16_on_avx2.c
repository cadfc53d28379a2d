/* Makes OpenVINO's CPU plugin compute in bf16 on a processor with no more than AVX2, if preloaded.
 *
 * The plugin has bf16 kernels for AVX2 with AVX-NE-CONVERT. It is loaded from a copy in which the CPUID that asks for
 * that extension traps. The signal handler answers it, and carries out the extension's few instructions.
 */
#include "instructions.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum { AVX_VNNI = 1 << 4 /* in EAX */, AVX_VNNI_INT8 = 1 << 4, AVX_NE_CONVERT = 1 << 5 /* in EDX */ };

typedef union {
    uint8_t u8[32];
    uint16_t u16[16];
    uint32_t u32[8];
    float f32[8];
} Vector;

static const uint8_t UD2[] = {0x0f, 0x0b}, MOV_7_TO_EAX[] = {0xb8, 7, 0, 0, 0};

static void answer_cpuid(greg_t *r) {
    unsigned a, b, c, d;
    __cpuid_count(r[REG_RAX], r[REG_RCX], a, b, c, d);
    if ((uint32_t)r[REG_RCX] == 0) a = 1; /* there is a subleaf 1 */
    else a |= AVX_VNNI, d |= AVX_VNNI_INT8 | AVX_NE_CONVERT;
    r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d, r[REG_RIP] += sizeof UD2;
}

/* The vector registers in a signal's frame. A part that XSAVE left out is all zeros. */
static uint8_t *saved_vectors(ucontext_t *context) {
    uint8_t *area = (uint8_t *)context->uc_mcontext.fpregs;
    if (!(area[SAVED_PARTS_AT] & 2)) memset(area + XMM_AT, 0, 256);
    if (!(area[SAVED_PARTS_AT] & 4)) memset(area + UPPER_HALVES_AT, 0, 256);
    area[SAVED_PARTS_AT] |= 6;
    return area;
}

static Vector read_vector(const uint8_t *area, int n) {
    Vector v;
    memcpy(v.u8, area + XMM_AT + 16 * n, 16), memcpy(v.u8 + 16, area + UPPER_HALVES_AT + 16 * n, 16);
    return v;
}

static int emulate(ucontext_t *context) {
    greg_t *r = context->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)r[REG_RIP];
    if (code[0] != 0xc4 || (code[1] & 0x1f) != 2) return 0;
    uint8_t *area = saved_vectors(context);
    int prefix = code[2] & 3, lanes = code[2] & 4 ? 8 : 4, target = (code[4] >> 3 & 7) | (code[1] & 0x80 ? 0 : 8);
    Vector sums = read_vector(area, target), a = read_vector(area, ~code[2] >> 3 & 15), y = {0};
    Vector held = read_vector(area, (code[4] & 7) | (code[1] & 0x20 ? 0 : 8));
    Operand at = code[4] >> 6 == 3 ? (Operand){held.u8, 0, code + 5} : memory_operand(r, code, code + 4, 1);
    const Vector *b = (const Vector *)(at.base + at.index);
    for (int n = 0; n < lanes; n++) switch (code[3]) {
        case 0x72: /* VCVTNEPS2BF16 */
            y.u16[n] = to_bf16(b->u32[n]);
            break;
        case 0xb0: /* VCVTNE{E,O}{BF16,PH}2PS */
        case 0xb1: { /* VBCSTNE{BF16,SH}2PS */
            uint16_t half = b->u16[code[3] == 0xb1 ? 0 : 2 * n + (prefix == NO_PREFIX || prefix == PREFIX_F2)];
            if (prefix >= PREFIX_F3) y.u32[n] = (uint32_t)half << 16;
            else y.f32[n] = _cvtsh_ss(half);
            break;
        }
        case 0x50: /* VPDPB{UU,US,SU,SS}D */
            y.u32[n] = sums.u32[n];
            for (int k = 4 * n; k < 4 * n + 4; k++) y.u32[n] += byte(a.u8, k, prefix >= PREFIX_F3) * byte(b->u8, k, prefix & 1);
            break;
        default:
            return 0;
        }
    memcpy(area + XMM_AT + 16 * target, y.u8, 16), memcpy(area + UPPER_HALVES_AT + 16 * target, y.u8 + 16, 16);
    r[REG_RIP] = (greg_t)at.next;
    return 1;
}

static void on_illegal_instruction(int number, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (!memcmp((void *)r[REG_RIP], UD2, sizeof UD2) && r[REG_RAX] == 7) answer_cpuid(r);
    else if (!emulate(context)) signal(number, SIG_DFL);
}

/* A copy of the library in memory, with a trap for each CPUID of leaf 7. */
static int trapping_copy(const char *path) {
    int copy = memfd_create("plugin", 0), source = open(path, O_RDONLY);
    ssize_t size = sendfile(copy, source, NULL, INT32_MAX);
    uint8_t *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0), *cpuid;
    for (uint8_t *at = start; (at = memmem(at, start + size - at, MOV_7_TO_EAX, sizeof MOV_7_TO_EAX)); at++)
        if ((cpuid = memmem(at, 24, CPUID, sizeof CPUID))) memcpy(cpuid, UD2, sizeof UD2);
    munmap(start, size);
    return copy;
}

void *dlopen(const char *path, int flags) {
    static char copy[32];
    void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    if (!path || !strstr(path, "libopenvino_intel_cpu_plugin.so")) return next(path, flags);
    if (!copy[0]) sprintf(copy, "/proc/self/fd/%d", trapping_copy(path));
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO}, NULL);
    return next(copy, flags);
}
