// Compiles each HLSL file that is named, as wgpu would, with the dxcompiler.dll beside this program.
#include <stdio.h>
#include <windows.h>

// The interfaces of DXC's dxcapi.h, as far as the last method that is called here.
typedef struct Blob { const struct BlobMethods *methods; } Blob;
typedef struct Outcome { const struct OutcomeMethods *methods; } Outcome;
typedef struct Compiler { const struct CompilerMethods *methods; } Compiler;
typedef struct { const void *bytes; SIZE_T size; UINT code_page; } Source;

struct BlobMethods { void *unknown[3]; char *(*bytes)(Blob *); SIZE_T (*size)(Blob *); };
struct OutcomeMethods {
    void *unknown[3];
    HRESULT (*status)(Outcome *, HRESULT *);
    HRESULT (*code)(Outcome *, Blob **);
    HRESULT (*messages)(Outcome *, Blob **);
};
struct CompilerMethods {
    void *unknown[3];
    HRESULT (*compile)(Compiler *, const Source *, LPCWSTR *, UINT32, void *, REFIID, Outcome **);
};

static IID identifier(LPCWSTR text) {
    IID parsed = {0};
    IIDFromString(text, &parsed);
    return parsed;
}

static BOOL compiles(Compiler *compiler, const char *path) {
    static char text[1 << 23];
    FILE *file = fopen(path, "rb");
    if (!file) return FALSE;
    Source source = {text, fread(text, 1, sizeof text, file), CP_UTF8};
    fclose(file);

    LPCWSTR options[] = {L"-E", L"main", L"-T", L"cs_6_2", L"-HV", L"2018", L"-no-warnings", L"-Ges"};
    IID result = identifier(L"{58346CDA-DDE7-4497-9461-6F87AF5E0659}");
    Outcome *outcome;
    HRESULT status = E_FAIL;
    Blob *messages;
    if (FAILED(compiler->methods->compile(compiler, &source, options, ARRAYSIZE(options), NULL, &result, &outcome)))
        return FALSE;
    outcome->methods->status(outcome, &status);
    if (FAILED(status) && SUCCEEDED(outcome->methods->messages(outcome, &messages)))
        printf("%.*s", (int)messages->methods->size(messages), messages->methods->bytes(messages));
    return SUCCEEDED(status);
}

int main(int count, char **paths) {
    HRESULT (*create)(REFCLSID, REFIID, Compiler **) =
        (void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    IID class = identifier(L"{73E22D93-E6CE-47F3-B5BF-F0664F39C1B0}");
    IID version = identifier(L"{228B4687-5A6A-4730-900C-9702B2203F54}");
    Compiler *compiler;
    if (!create || FAILED(create(&class, &version, &compiler))) {
        puts("dxcompiler.dll did not load");
        return 2;
    }
    int refused = 0;
    for (int next = 1; next < count; next++) {
        if (!compiles(compiler, paths[next])) {
            printf("refused: %s\n", paths[next]);
            refused++;
        }
    }
    printf("DXC compiled %d of %d\n", count - 1 - refused, count - 1);
    return refused > 0;
}
