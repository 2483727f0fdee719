const STEP_MS = 500;

const frames = [...document.querySelectorAll('.frame')];
const slider = document.querySelector('input[type=range]');
const play = document.querySelector('#play');
let timer;

function show(index) {
  const { label } = frames[index].dataset;
  slider.value = index;
  slider.ariaValueText = label;
  document.querySelector('output').textContent = label;
  for (const frame of frames) frame.hidden = frame !== frames[index];
}

function pause() {
  clearInterval(timer);
  timer = undefined;
  play.textContent = 'Play';
}

function step() {
  show((slider.valueAsNumber + 1) % frames.length);
  if (slider.value === slider.max) pause();
}

play.addEventListener('click', () => {
  if (timer) return pause();
  timer = setInterval(step, STEP_MS);
  play.textContent = 'Pause';
  step();
});

slider.addEventListener('input', () => {
  pause();
  show(slider.valueAsNumber);
});

for (const button of document.querySelectorAll('[data-seek]')) {
  button.addEventListener('click', () => {
    const index = frames.findIndex((frame) => Number(frame.dataset.time) >= Number(button.dataset.seek));
    pause();
    show(index < 0 ? frames.length - 1 : index);
    document.querySelector('#rewind').scrollIntoView();
  });
}

show(frames.length - 1);
