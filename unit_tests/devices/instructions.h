/* What the emulators share: the registers in a signal's frame, memory operands, and number formats. */
#define _GNU_SOURCE
#include <cpuid.h>
#include <dlfcn.h>
#include <immintrin.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };
enum { XMM_AT = 160, SAVED_PARTS_AT = 512, UPPER_HALVES_AT = 576 }; /* in the XSAVE area */

static const uint8_t CPUID[] = {0x0f, 0xa2};
static const int REGISTERS[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

typedef struct {
    uint8_t *base; /* with the displacement */
    int64_t index; /* scaled */
    const uint8_t *next; /* the next instruction */
} Operand;

/* The memory operand of a VEX or EVEX instruction at `code`. A displacement of one byte counts in `unit`s. */
static Operand memory_operand(const greg_t *r, const uint8_t *code, const uint8_t *modrm, int unit) {
    const uint8_t *next = modrm + 1;
    int mod = *modrm >> 6, base = *modrm & 7;
    int64_t sum = 0, scaled = 0;
    if (base == 4) {
        int sib = *next++, index = (sib >> 3 & 7) | (code[1] & 0x40 ? 0 : 8);
        if (index != 4) scaled = r[REGISTERS[index]] << (sib >> 6);
        base = sib & 7;
    }
    int has_base = mod || base != 5;
    if (has_base) sum = r[REGISTERS[base | (code[1] & 0x20 ? 0 : 8)]];
    if (mod == 1) sum += unit * (int8_t)*next++;
    if (mod == 2 || !has_base) sum += *(const int32_t *)next, next += 4;
    return (Operand){(uint8_t *)((*modrm & 0xc7) == 5 ? (int64_t)next + sum : sum), scaled, next};
}

static uint16_t to_bf16(uint32_t bits) {
    if ((bits & 0x7fffffff) > 0x7f800000) return bits >> 16 | 0x40;
    return bits & 0x7f800000 ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : bits >> 16 & 0x8000;
}

static int32_t byte(const uint8_t *bytes, int n, int is_signed) { return is_signed ? (int8_t)bytes[n] : bytes[n]; }
