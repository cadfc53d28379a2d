/* Makes OpenVINO's CPU plugin take a processor with AVX-512 and VNNI for the one that $PROCESSOR names, if preloaded.
 *
 * CPUID is made to fault, and OpenVINO gets that processor's answers. The signal handler carries out the instructions that
 * the plugin uses of AMX, AVX-VNNI, and AVX-512's bf16 and f16. Any other ends the process, as does a misuse of the tiles.
 */
#include "instructions.h"

#include <asm/prctl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { MASKS = 5, UPPER_256_BITS, UPPER_16_VECTORS, TILE_DATA = 18 }; /* parts of the XSAVE area */
enum { GET_PERMITTED_PARTS = 0x1022, TILES = 8, ROWS = 16, ROW_BYTES = 64 };

typedef union {
    uint8_t u8[64];
    uint16_t u16[32];
    int16_t i16[32];
    uint32_t u32[16];
    float f32[16];
} Vector;

typedef struct {
    uint8_t palette, first_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} TileConfig;

static __thread TileConfig config;
static __thread Vector tiles[TILES][ROWS];
static unsigned part_at[8], part_size[8];
static long (*next_syscall)(long, ...);

static float from_bf16(uint16_t half) { return ((Vector){.u32 = {half & 0x7f80 ? (uint32_t)half << 16 : 0}}).f32[0]; }

static int32_t four_products(const Vector *a, int i, int a_signed, const Vector *b, int j, int b_signed) {
    int32_t sum = 0;
    for (int k = 0; k < 4; k++) sum += byte(a->u8, 4 * i + k, a_signed) * byte(b->u8, 4 * j + k, b_signed);
    return sum;
}

static float two_products(const Vector *a, int i, const Vector *b, int j) {
    return from_bf16(a->u16[2 * i]) * from_bf16(b->u16[2 * j]) + from_bf16(a->u16[2 * i + 1]) * from_bf16(b->u16[2 * j + 1]);
}

/* Tiles */

static int multiply_tiles(int c, int a, int b, int is_bf16, int prefix) {
    int columns = config.row_bytes[c] / 4, depth = config.rows[b];
    if (c == a || c == b || a == b || !depth || config.rows[c] != config.rows[a]) return 0;
    if (config.row_bytes[c] != config.row_bytes[b] || config.row_bytes[a] != 4 * depth) return 0;
    for (int m = 0; m < config.rows[c]; m++)
        for (int k = 0; k < depth; k++)
            for (int n = 0; n < columns; n++)
                if (is_bf16) tiles[c][m].f32[n] += two_products(&tiles[a][m], k, &tiles[b][k], n);
                else tiles[c][m].u32[n] += four_products(&tiles[a][m], k, prefix >= PREFIX_F3, &tiles[b][k], n, prefix & 1);
    return 1;
}

static const uint8_t *tile_instruction(const greg_t *r, const uint8_t *code) {
    int prefix = code[2] & 3, tile = code[4] >> 3 & 7, has_memory = code[4] >> 6 != 3;
    Operand at = has_memory ? memory_operand(r, code, code + 4, 1) : (Operand){.next = code + 5};
    if (code[3] == 0x49 && prefix == PREFIX_66) { /* STTILECFG */
        memcpy(at.base + at.index, &config, sizeof config);
    } else if (code[3] == 0x49 && prefix == NO_PREFIX) { /* LDTILECFG, TILERELEASE */
        config = has_memory && at.base[at.index] ? *(TileConfig *)(at.base + at.index) : (TileConfig){0};
        for (int n = 0; n < TILES; n++)
            if (config.rows[n] > ROWS || config.row_bytes[n] > ROW_BYTES || !config.rows[n] != !config.row_bytes[n]) return NULL;
        memset(tiles, 0, sizeof tiles);
    } else if (!config.rows[tile]) {
        return NULL;
    } else if (code[3] == 0x49) { /* TILEZERO */
        memset(tiles[tile], 0, sizeof tiles[tile]);
    } else if (code[3] == 0x4b) { /* TILESTORED, TILELOADD */
        for (int row = 0; row < config.rows[tile]; row++)
            if (prefix == PREFIX_F3) memcpy(at.base + row * at.index, &tiles[tile][row], config.row_bytes[tile]);
            else memcpy(&tiles[tile][row], at.base + row * at.index, config.row_bytes[tile]);
    } else if (!multiply_tiles(tile, code[4] & 7, ~code[2] >> 3 & 7, code[3] == 0x5c, prefix)) { /* TDP... */
        return NULL;
    }
    return at.next;
}

/* Vectors */

/* The registers in a signal's frame. A part that XSAVE left out is all zeros. */
static uint8_t *saved_registers(ucontext_t *context) {
    uint8_t *area = (uint8_t *)context->uc_mcontext.fpregs;
    for (int part = 1; part < 8; part++)
        if (part_size[part] && !(area[SAVED_PARTS_AT] >> part & 1)) {
            memset(area + part_at[part], 0, part_size[part]);
            area[SAVED_PARTS_AT] |= 1 << part;
        }
    return area;
}

static uint8_t *quarter(uint8_t *area, int n, int which) {
    if (n >= 16) return area + part_at[UPPER_16_VECTORS] + 64 * (n - 16) + 16 * which;
    return which < 2 ? area + part_at[1 + which] + 16 * n : area + part_at[UPPER_256_BITS] + 32 * n + 16 * (which - 2);
}

static Vector read_vector(uint8_t *area, int n) {
    Vector v;
    for (int which = 0; which < 4; which++) memcpy(v.u8 + 16 * which, quarter(area, n, which), 16);
    return v;
}

#define KIND(map, prefix, opcode) ((map) << 12 | (prefix) << 8 | (opcode))
enum {
    VPDPBUSD = KIND(2, PREFIX_66, 0x50), VPDPWSSD = KIND(2, PREFIX_66, 0x52), VDPBF16PS = KIND(2, PREFIX_F3, 0x52),
    VCVTNEPS2BF16 = KIND(2, PREFIX_F3, 0x72), VCVTNE2PS2BF16 = KIND(2, PREFIX_F2, 0x72),
    VCVTPS2PHX = KIND(5, PREFIX_66, 0x1d), VCVTPH2PSX = KIND(6, PREFIX_66, 0x13),
};

static const uint8_t *vector_instruction(ucontext_t *context, const uint8_t *code) {
    uint8_t *area = saved_registers(context), more = code[0] == 0x62 ? code[3] : (code[2] & 4) << 3 | 8; /* as in EVEX */
    const uint8_t *modrm = code + (code[0] == 0x62 ? 5 : 4), *next = modrm + 1;
    int kind = KIND(code[1] & 7, code[2] & 3, modrm[-1]), lanes = 4 << (more >> 5 & 3), is_evex = code[0] == 0x62;
    int target = (*modrm >> 3 & 7) | (code[1] & 0x80 ? 0 : 8) | (is_evex && !(code[1] & 0x10) ? 16 : 0);
    uint64_t mask = more & 7 ? ((uint64_t *)(area + part_at[MASKS]))[more & 7] : ~0ull;
    Vector old = read_vector(area, target), a = read_vector(area, (~code[2] >> 3 & 15) | (more & 8 ? 0 : 16)), y = {0}, b = {0};
    if (*modrm >> 6 == 3) {
        b = read_vector(area, (*modrm & 7) | (code[1] & 0x20 ? 0 : 8) | (is_evex && !(code[1] & 0x40) ? 16 : 0));
    } else {
        int width = kind == VCVTPH2PSX ? 2 : 4, broadcasts = more & 0x10;
        Operand at = memory_operand(context->uc_mcontext.gregs, code, modrm, !is_evex ? 1 : broadcasts ? width : width * lanes);
        for (int n = 0; n < lanes; n++)
            if (mask >> n & 1) memcpy(b.u8 + width * n, at.base + at.index + (broadcasts ? 0 : width * n), width);
        next = at.next;
    }
    int gives_halves = kind == VCVTNEPS2BF16 || kind == VCVTNE2PS2BF16 || kind == VCVTPS2PHX;
    for (int n = 0; n < (kind == VCVTNE2PS2BF16 ? 2 * lanes : lanes); n++) {
        if (!(mask >> n & 1)) {
            if (!(more & 0x80)) gives_halves ? (y.u16[n] = old.u16[n]) : (y.u32[n] = old.u32[n]);
            continue;
        }
        switch (kind) {
        case VPDPBUSD: y.u32[n] = old.u32[n] + four_products(&a, n, 0, &b, n, 1); break;
        case VPDPWSSD: y.u32[n] = old.u32[n] + a.i16[2 * n] * b.i16[2 * n] + a.i16[2 * n + 1] * b.i16[2 * n + 1]; break;
        case VDPBF16PS: y.f32[n] = old.f32[n] + two_products(&a, n, &b, n); break;
        case VCVTNEPS2BF16:
        case VCVTNE2PS2BF16: y.u16[n] = to_bf16(n < lanes ? b.u32[n] : a.u32[n - lanes]); break;
        case VCVTPS2PHX: y.u16[n] = _cvtss_sh(b.f32[n], 0); break;
        case VCVTPH2PSX: y.f32[n] = _cvtsh_ss(b.u16[n]); break;
        default: return NULL;
        }
    }
    for (int which = 0; which < 4; which++) memcpy(quarter(area, target, which), y.u8 + 16 * which, 16);
    return next;
}

static void on_illegal_instruction(int number, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)r[REG_RIP], *next = NULL;
    if (code[0] == 0xc4 && (code[1] & 0x1f) == 2 && memchr("\x49\x4b\x5c\x5e", code[3], 4)) next = tile_instruction(r, code);
    else if (code[0] == 0xc4 || code[0] == 0x62) next = vector_instruction(context, code);
    if (next) r[REG_RIP] = (greg_t)next;
    else signal(number, SIG_DFL);
}

/* What the processor and the kernel say that they have */

static const unsigned AVX_FMA_F16C = 3 << 28 | 1 << 12, AVX512 = 0xdc230000, AMX_AND_F16 = 15 << 22, AVX_VNNI = 16, BF16 = 32;

static int is(const char *processor) { return !strcmp(getenv("PROCESSOR"), processor); }

static int is_openvino(const char *file) {
    return strstr(file, "libopenvino") || strstr(file, "libMKLDNN") || strstr(file, "libinference_engine");
}

/* Some sandboxes list the feature, but lack the call. */
static void allow_cpuid(int is_allowed) {
    if (next_syscall(SYS_arch_prctl, ARCH_SET_CPUID, is_allowed)) _Exit(EXIT_FAILURE);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)r[REG_RIP], CPUID, sizeof CPUID)) {
        signal(number, SIG_DFL);
        return;
    }
    unsigned leaf = r[REG_RAX], subleaf = r[REG_RCX], a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    Dl_info asking;
    if (dladdr((void *)r[REG_RIP], &asking) && is_openvino(asking.dli_fname)) {
        if (leaf == 1 && is("SSE4")) c &= ~AVX_FMA_F16C;
        if (leaf == 7 && subleaf == 0) a = 1, d = is("AMX") ? d | AMX_AND_F16 : d & ~AMX_AND_F16;
        if (leaf == 7 && subleaf == 0 && (is("AVX_VNNI") || is("AVX2") || is("SSE4"))) b &= is("SSE4") ? 0 : ~AVX512, c = 0;
        if (leaf == 7 && subleaf == 1) a = AVX_VNNI * (is("AMX") || is("AVX_VNNI")) | BF16 * (is("AMX") || is("AVX512_BF16")), d = 0;
        if (leaf == 0x1d) a = subleaf ? 1024 << 16 | 8192 : 1, b = TILES << 16 | ROW_BYTES, c = ROWS;
    }
    r[REG_RAX] = a, r[REG_RBX] = b, r[REG_RCX] = c, r[REG_RDX] = d, r[REG_RIP] += sizeof CPUID;
}

long syscall(long number, ...) {
    va_list given;
    long x[6];
    va_start(given, number);
    for (int n = 0; n < 6; n++) x[n] = va_arg(given, long);
    va_end(given);
    if (number != SYS_arch_prctl || (int)x[0] != GET_PERMITTED_PARTS) return next_syscall(number, x[0], x[1], x[2], x[3], x[4], x[5]);
    *(uint64_t *)x[1] = 1 << TILE_DATA;
    return 0;
}

__attribute__((constructor)) static void start(void) {
    unsigned c, d;
    next_syscall = dlsym(RTLD_NEXT, "syscall");
    part_at[1] = XMM_AT, part_size[1] = 256;
    for (int part = 2; part < 8; part++)
        if (part == 2 || part >= MASKS) __cpuid_count(0xd, part, part_size[part], part_at[part], c, d);
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    allow_cpuid(0);
}
