// compile fxc|dxc SOURCE ENTRY LISTING
//
// Compiles a compute shader with the options that wgpu uses, writes its disassembly to LISTING, and
// prints the processor time that compiling took. The compilers' DLLs must be beside the program.

#define COBJMACROS
#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

// mingw has no dxcapi.h. These are the leading members of the interfaces that are used.
typedef struct {
    const void *data;
    SIZE_T size;
    UINT code_page;
} DxcBuffer;

typedef struct DxcResult {
    const struct {
        void *unknown[3];
        HRESULT(WINAPI *get_status)(struct DxcResult *, HRESULT *);
        HRESULT(WINAPI *get_result)(struct DxcResult *, ID3DBlob **);
        HRESULT(WINAPI *get_errors)(struct DxcResult *, ID3DBlob **);
    } *methods;
} DxcResult;

typedef struct DxcCompiler {
    const struct {
        void *unknown[3];
        HRESULT(WINAPI *compile)(struct DxcCompiler *, const DxcBuffer *, const wchar_t **, UINT32,
                                 void *include_handler, REFIID, DxcResult **);
        HRESULT(WINAPI *disassemble)(struct DxcCompiler *, const DxcBuffer *, REFIID, DxcResult **);
    } *methods;
} DxcCompiler;

typedef HRESULT(WINAPI *DxcCreateInstance)(REFCLSID, REFIID, DxcCompiler **);

static void fail(const char *what) {
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

static void require(HRESULT outcome, const char *what) {
    if (FAILED(outcome)) fail(what);
}

static void *find_function(const char *library, const char *name) {
    HMODULE module = LoadLibraryA(library);
    if (!module) fail(library);
    FARPROC function = GetProcAddress(module, name);
    if (!function) fail(name);
    return (void *)function;
}

static GUID guid(const wchar_t *text) {
    GUID parsed;
    require(IIDFromString(text, &parsed), "parsing a GUID");
    return parsed;
}

// Unlike the time on the wall, it hardly depends on what else the machine is doing.
static double processor_seconds(void) {
    FILETIME created, exited, kernel, user;
    if (!GetProcessTimes(GetCurrentProcess(), &created, &exited, &kernel, &user)) fail("the clock");
    double high = (double)kernel.dwHighDateTime + user.dwHighDateTime;
    return (high * 4294967296.0 + kernel.dwLowDateTime + user.dwLowDateTime) * 1e-7;
}

static DxcBuffer contents(ID3DBlob *blob) {
    return (DxcBuffer){ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob), 0};
}

static void write_text(ID3DBlob *blob, FILE *file) {
    if (!blob) return;
    DxcBuffer text = contents(blob);
    if (text.size > 0) fwrite(text.data, 1, strnlen(text.data, text.size), file);
}

static DxcBuffer read_source(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) fail(path);
    size_t size = (size_t)ftell(file);
    char *text = malloc(size);
    rewind(file);
    if (!text || fread(text, 1, size, file) != size) fail(path);
    fclose(file);
    return (DxcBuffer){text, size, CP_UTF8};
}

static ID3DBlob *with_fxc(DxcBuffer source, const char *entry) {
    pD3DCompile compile = find_function("d3dcompiler_47.dll", "D3DCompile");
    pD3DDisassemble disassemble = find_function("d3dcompiler_47.dll", "D3DDisassemble");
    ID3DBlob *code = NULL, *messages = NULL, *listing = NULL;

    double start = processor_seconds();
    HRESULT outcome = compile(source.data, source.size, "shader", NULL, NULL, entry, "cs_5_1",
                              D3DCOMPILE_ENABLE_STRICTNESS, 0, &code, &messages);
    printf("seconds %f\n", processor_seconds() - start);
    if (FAILED(outcome)) write_text(messages, stderr);
    require(outcome, "compiling");

    DxcBuffer binary = contents(code);
    require(disassemble(binary.data, binary.size, 0, NULL, &listing), "disassembling");
    return listing;
}

static ID3DBlob *output_of(DxcResult *result, const char *what) {
    HRESULT outcome;
    ID3DBlob *blob = NULL;
    require(result->methods->get_status(result, &outcome), what);
    if (FAILED(outcome) && SUCCEEDED(result->methods->get_errors(result, &blob))) {
        write_text(blob, stderr);
    }
    require(outcome, what);
    require(result->methods->get_result(result, &blob), what);
    return blob;
}

static ID3DBlob *with_dxc(DxcBuffer source, const char *entry) {
    const GUID compiler_class = guid(L"{73e22d93-e6ce-47f3-b5bf-f0664f39c1b0}");
    const GUID compiler_interface = guid(L"{228b4687-5a6a-4730-900c-9702b2203f54}");
    const GUID result_interface = guid(L"{58346cda-dde7-4497-9461-6f87af5e0659}");
    DxcCreateInstance create = find_function("dxcompiler.dll", "DxcCreateInstance");
    DxcCompiler *compiler;
    DxcResult *result;
    require(create(&compiler_class, &compiler_interface, &compiler), "starting DXC");

    wchar_t name[MAX_PATH];
    if (!MultiByteToWideChar(CP_UTF8, 0, entry, -1, name, MAX_PATH)) fail(entry);
    const wchar_t *options[] = {L"-T", L"cs_6_0", L"-HV", L"2018", L"-Ges", L"-no-warnings",
                                L"-E", name};
    double start = processor_seconds();
    require(compiler->methods->compile(compiler, &source, options, ARRAYSIZE(options), NULL,
                                       &result_interface, &result),
            "calling DXC");
    printf("seconds %f\n", processor_seconds() - start);

    DxcBuffer binary = contents(output_of(result, "compiling"));
    require(compiler->methods->disassemble(compiler, &binary, &result_interface, &result),
            "calling DXC");
    return output_of(result, "disassembling");
}

int main(int count, char **arguments) {
    if (count != 5) fail("usage: compile fxc|dxc SOURCE ENTRY LISTING");
    int is_fxc = strcmp(arguments[1], "fxc") == 0;
    if (!is_fxc && strcmp(arguments[1], "dxc") != 0) fail("the compiler is fxc or dxc");
    ID3DBlob *listing = (is_fxc ? with_fxc : with_dxc)(read_source(arguments[2]), arguments[3]);

    FILE *file = fopen(arguments[4], "wb");
    if (!file) fail(arguments[4]);
    write_text(listing, file);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
