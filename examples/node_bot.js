// A complete bot for Node, with no packages. It saves its eights and stays in its longest suit.
const net = require("node:net");
const readline = require("node:readline");

const { EIGHTS_HOST = "127.0.0.1", EIGHTS_PORT = "8808" } = process.env;
const server = net.connect({ host: EIGHTS_HOST, port: Number(EIGHTS_PORT), noDelay: true });
const sendMessage = (message) => server.write(JSON.stringify(message) + "\n");

function chooseMove(legal, hand) {
  const scorePlay = (play) => {
    const suit = play.replace("!", "").at(-1); // The top card's suit, or the one that an eight names.
    const length = hand.filter((card) => card[1] === suit && card[0] !== "8").length;
    return play[0] === "8" ? length - 100 : length;
  };
  const plays = legal.filter((move) => move !== "draw" && move !== "pass");
  return plays.sort((a, b) => scorePlay(b) - scorePlay(a))[0] ?? legal[0];
}

sendMessage({ type: "hello", protocol: 1, name: "node" });
sendMessage({ type: "join" });
let seated = false;
readline.createInterface({ input: server }).on("line", (line) => {
  const message = JSON.parse(line);
  seated ||= message.type === "table";
  if (message.type === "turn") {
    sendMessage({ type: "move", turn: message.turn, move: chooseMove(message.legal, message.view.hand) });
  } else if (message.type === "error") {
    console.error(message.message);
    if (!seated) process.exit(1);
  } else if (message.type === "left" || (message.type === "game_end" && message.last)) {
    server.end();
  }
});
