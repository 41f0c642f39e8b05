// Runs clang in this process. This is the only use of LLVM's C++ interface.

#include <clang/Basic/Version.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using llvm::ErrorOr, llvm::MemoryBuffer, llvm::StringRef, llvm::Twine;
namespace fs = llvm::sys::fs;
namespace vfs = llvm::vfs;

// What is at a path. A folder has no text.
struct Entry {
    int error;
    uint64_t identity[2];
    int64_t modified;
    const char *text;
    size_t length;
};

// The caller's side. Each function takes `state` first.
struct Host {
    void *state;
    Entry (*look)(void *, const char *path);
    void (*log)(void *, const char *text, size_t length);
    void (*builtin_macro)(void *, const char *name, size_t length);
    void (*grown)(void *, size_t bytes);
};

struct OpenFile : vfs::File {
    vfs::Status about;
    StringRef text;

    ErrorOr<vfs::Status> status() override { return about; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return MemoryBuffer::getMemBufferCopy(text, name);
    }
    std::error_code close() override { return {}; }
};

// Clang reaches no file but through the host.
struct HostFiles : vfs::FileSystem {
    const Host *host;

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        Entry entry = host->look(host->state, path.str().c_str());
        if (entry.error)
            return std::error_code(entry.error, std::generic_category());
        auto file = std::make_unique<OpenFile>();
        auto type = entry.text ? fs::file_type::regular_file : fs::file_type::directory_file;
        file->about = {path, {entry.identity[0], entry.identity[1]},
                       llvm::sys::toTimePoint(entry.modified), 0, 0, entry.length, type, fs::all_read};
        file->text = {entry.text, entry.length};
        return file;
    }
    ErrorOr<vfs::Status> status(const Twine &path) override {
        auto file = openFileForRead(path);
        return file ? (*file)->status() : file.getError();
    }
    vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
    ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("/"); }
    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
};

struct Watch : clang::PPCallbacks {
    const Host *host;
    const clang::SourceManager *sources;
    size_t expansions = 0, tokens = 0;

    // Each inclusion and expansion takes as many locations as it has bytes, which may be none.
    void measure() { host->grown(host->state, sources->getNextLocalOffset() + expansions); }

    void FileChanged(clang::SourceLocation, FileChangeReason, clang::SrcMgr::CharacteristicKind,
                     clang::FileID) override {
        measure();
    }
    void MacroExpands(const clang::Token &token, const clang::MacroDefinition &definition,
                      clang::SourceRange, const clang::MacroArgs *) override {
        if (++expansions % 256 == 0)
            measure();
        StringRef name = token.getIdentifierInfo()->getName();
        if (definition.getMacroInfo() && definition.getMacroInfo()->isBuiltinMacro())
            host->builtin_macro(host->state, name.data(), name.size());
    }
};

struct Action : clang::EmitLLVMOnlyAction {
    using EmitLLVMOnlyAction::EmitLLVMOnlyAction;
    std::unique_ptr<Watch> watch = std::make_unique<Watch>();

    void ExecuteAction() override {
        auto &preprocessor = getCompilerInstance().getPreprocessor();
        watch->sources = &preprocessor.getSourceManager();
        // Nested arguments grow after the last callback, so their tokens are watched too.
        preprocessor.setPreprocessToken(true);
        preprocessor.setTokenWatcher([&of = *watch](const clang::Token &) {
            if (++of.tokens % 4096 == 0)
                of.measure();
        });
        preprocessor.addPPCallbacks(std::move(watch));
        EmitLLVMOnlyAction::ExecuteAction();
    }
};

// Returns the module, or null if the source has errors.
extern "C" LLVMModuleRef cruller_clang(LLVMContextRef context, const char *const *arguments,
                                       size_t argument_count, const char *name, const char *source,
                                       size_t source_length, const Host *host) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    auto input = MemoryBuffer::getMemBufferCopy({source, source_length}, name);
    auto files = llvm::makeIntrusiveRefCnt<HostFiles>();
    Action action(llvm::unwrap(context));
    files->host = action.watch->host = host;
    clang::CompilerInstance clang;
#if CLANG_VERSION_MAJOR >= 22
    clang.createVirtualFileSystem(files);
    auto &options = clang.getDiagnosticOpts();
#else
    clang.createFileManager(files);
    auto *options = &clang.getDiagnosticOpts();
#endif
    auto start_diagnostics = [&] {
        clang.createDiagnostics(new clang::TextDiagnosticPrinter(stream, options));
    };
    start_diagnostics();
    std::unique_ptr<llvm::Module> module;
    if (clang::CompilerInvocation::CreateFromArgs(
            clang.getInvocation(), {arguments, argument_count}, clang.getDiagnostics())) {
        start_diagnostics(); // Again, now that the warning options are known.
        clang.setVerboseOutputStream(stream);
        clang.getFrontendOpts().Inputs = {{*input, clang::InputKind(clang::Language::OpenCL)}};
        if (clang.ExecuteAction(action))
            module = action.takeModule();
    }
    host->log(host->state, text.data(), text.size());
    return llvm::wrap(module.release());
}
