# Usage: zsh press-tab.zsh SHELL SETUP LINE...
# Types each line and a tab at an interactive shell, and prints what the line became.
zmodload zsh/zpty
zpty shell $1
zpty -w shell $2
shift 2
for line; do
  zpty -w shell "$line"$'\t\C-a'"printf '%s ' BEC'AME' "$'\C-e'"; echo DO''NE"
  zpty -r shell said '*DONE*'
  print -r -- ${${said##*BECAME }%% DONE*}
done
zpty -d shell
