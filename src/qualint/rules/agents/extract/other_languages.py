"""Words in languages other than English that call a path an example, forbidden or gone."""

import re

# These stay text, so that they are compiled only for a sentence with non-ASCII letters.
_EXAMPLE = r"""例如|比如|[示举舉]例|如[\s:：]*+\ufffc|例えば|예를\s들어|예시|[例예]\s?[:：)]|เช่น
    |\b(?:например|ví\sdụ|por\se[jx]emplo|par\sexemple)\b"""
_FORBIDDEN = r"""(?:禁止|严禁|嚴禁|不要|不得|不再|[请請]勿|避免|ห้าม|\b(?:не|нельзя|không|não)\b)
    [^;；，,—–]{0,60}\Z"""
_ABSENT = r"""已(?:被)?(?:[删刪移]除|[废廢][弃棄除])|不存在|尚未|(?:如果|若)存在|自[动動]生成
    |削除済|廃止|存在しない|(?:使用し|使わ)ない|삭제됨|폐기|사용\s금지|\b(?:удал[её]н|устарел)"""


def denies_existence(before: str, after: str) -> bool:
    """Whether the parts of a sentence around a path say that it need not exist."""
    if "".join(filter(str.isalpha, before + after)).isascii():
        return False
    searches = (f"{_EXAMPLE}|{_FORBIDDEN}", before), (_ABSENT, before + after)
    return any(re.search(signs, text, re.IGNORECASE | re.VERBOSE) for signs, text in searches)
