// Stands in for the Copilot extension. It holds a chat request open in agent mode, and inside that request it calls
// the editor's own tools when adapter.py asks. The two speak JSON-RPC over a Unix socket.
const net = require("net");
const os = require("os");
const path = require("path");
const readline = require("readline");
const vscode = require("vscode");

const SHELL_TOOL = "run_in_terminal";
const MODEL = {
  id: "lab",
  name: "Lab",
  family: "lab",
  version: "1",
  maxInputTokens: 100000,
  maxOutputTokens: 10000,
  isDefault: true,
  isUserSelectable: true,
  capabilities: { toolCalling: true },
};

// Resolves to the open chat request. A cancel ends that request, and the next call opens another in the same chat.
let turn = null;
let onRequest = null;

function currentTurn() {
  turn ??= new Promise((resolve, reject) => {
    onRequest = resolve;
    vscode.commands.executeCommand("workbench.action.chat.open", { query: "go", mode: "agent" }).then(null, reject);
  });
  return turn;
}

function holdRequestOpen(request, _context, _stream, token) {
  onRequest({ request, token });
  return new Promise((resolve) => token.onCancellationRequested(() => resolve({})));
}

const methods = {
  async open() {
    // Without the context key, the editor asks in a dialog whether the user really wants to approve everything.
    await vscode.commands.executeCommand("setContext", "vscode.chat.tools.global.autoApprove.testMode", true);
    await vscode.workspace.getConfiguration().update("chat.tools.global.autoApprove", true, true);
    // The editor registers its terminal tools some time after it starts.
    const giveUp = Date.now() + 120000;
    while (!vscode.lm.tools.some((tool) => tool.name === SHELL_TOOL)) {
      if (Date.now() > giveUp) throw new Error(`VS Code ${vscode.version} has no tool ${SHELL_TOOL}`);
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
    await currentTurn();
    return { version: vscode.version, tools: Object.fromEntries(vscode.lm.tools.map((t) => [t.name, t.inputSchema ?? {}])) };
  },

  async invoke({ name, input }) {
    const { request, token } = await currentTurn();
    try {
      const result = await vscode.lm.invokeTool(name, { input, toolInvocationToken: request.toolInvocationToken }, token);
      const texts = result.content.filter((part) => part instanceof vscode.LanguageModelTextPart);
      return { text: texts.map((part) => part.value).join(""), thrown: false };
    } catch (error) {
      return { text: String(error.message ?? error), thrown: true };
    }
  },

  // This is the command behind the chat's Stop button.
  async cancel() {
    await vscode.commands.executeCommand("workbench.action.chat.cancel");
    turn = null;
    return {};
  },
};

exports.activate = () => {
  vscode.chat.createChatParticipant("shellproof.agent", holdRequestOpen);
  // The chat opens no request without a model. This one says nothing, whatever the editor asks it.
  vscode.lm.registerLanguageModelChatProvider?.("copilot", {
    provideLanguageModelChatInformation: async () => [MODEL],
    provideLanguageModelChatResponse: async () => {},
    provideTokenCount: async () => 1,
  });
  const socket = net.connect(path.join(os.tmpdir(), "vscode-driver.sock"));
  readline.createInterface({ input: socket }).on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    const answer = await methods[method](params).then(
      (result) => ({ result }),
      (error) => ({ error: { code: 1, message: String(error.message ?? error) } }),
    );
    socket.write(JSON.stringify({ jsonrpc: "2.0", id, ...answer }) + "\n");
  });
};
